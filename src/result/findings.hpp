// What follows from a result besides its ratios. None of it is read from a file: the writer and the views
// compute it from the runs.
#pragma once

#include "result/verdicts.hpp"

namespace contend {

// Which differences are larger than those that the control showed.
struct ControlFindings {
  std::vector<const Point*> beyond_floor;
  std::vector<const Point*> unjudged;  // Too few runs succeeded, of the point or of the control.
};

ControlFindings control_findings(const Result& result, const ResultRatios& ratios);

// What one idle connection adds to a transaction, from columns that differ only in the setting `idle`.
struct IdleCost {
  std::string series;
  int clients;
  Mean latency_ns;
  Mean server_cpu_ns;
};

std::vector<IdleCost> idle_costs(const Result& result);

// Each wait event's share of the samples in the point's successful runs, the most common first.
NamedList<double> wait_shares(const Point& point);

// How far a simulated ratio moved when the machine's parameters were perturbed.
struct RatioRange {
  double low;
  double high;
  std::string verdict;          // "robust win", "robust loss", "no difference" or "fragile"
  std::string depends_most_on;  // a parameter; empty if none moved the ratio
  // The doubtful rules without which more than half of the difference is gone.
  std::vector<std::string> rests_on{};
};

RatioRange range_of(const PerturbedRatio& perturbed);

// Version 0.1.0 of `contend pg` saved its findings among the notes. Views skip such a note, because they
// compute the finding again, and merging drops it, because it describes only one shard.
bool is_saved_finding(const std::string& note);

// Among the statistics of a run whose clients pause: the mean milliseconds for which a transaction occupied
// its client.
inline constexpr const char* kServiceTime = "service_ms";

// Whether arrivals at this rate need more time than the point's clients have. Unlike the number of arrivals
// in a short run, that does not depend on chance. It is false if the point has no service time.
bool is_overloaded(const Point& point, double rate);

// A sentence for each input that the two results do not share, such as the text of a workload.
std::vector<std::string> differing_inputs(const Provenance& before, const Provenance& after);

}  // namespace contend
