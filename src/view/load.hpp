// Latency by load: the points of a result that ran at a fixed rate of arrivals.
#pragma once

#include "result/result.hpp"
#include "view/text_table.hpp"

namespace contend {

// The points that differ only in their rate, in order of rate.
struct LoadSeries {
  struct Load {
    double rate;
    const Point* point;
    bool is_held;
  };

  std::string name;  // the column's, without its rate
  int clients;
  std::vector<Load> loads;
};

// Points without a rate or a throughput are left out. The result must outlive the series.
std::vector<LoadSeries> load_series(const Result& result);

// Whether `transactions` at `tps` are as many as a Poisson process of this rate could have brought.
bool holds_rate(double rate, double tps, std::uint64_t transactions);

// It has no rows if no point has a rate.
TextTable load_table(const Result& result);

// Sentences on the rates that were not held, if there are any.
std::vector<std::string> notes_on_rates(const Result& result);

}  // namespace contend
