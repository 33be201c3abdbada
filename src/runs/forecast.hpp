// How long the rest of a sweep will take.
//
// A simulated run with many clients may cost a hundred times as much as one with few, so the mean of the runs
// so far is no guide. Each client count has a cost of its own, and one that has not been timed lies between
// its neighbours that have.
#pragma once

#include <map>
#include <optional>

namespace contend {

class Forecast {
 public:
  // With `grows_with_clients`, there is no forecast until a run with the most clients has been timed.
  explicit Forecast(bool grows_with_clients) : grows_with_clients_(grows_with_clients) {}

  void expect(int clients, std::size_t runs);
  void record(int clients, std::size_t runs, double seconds);

  // `jobs` have been working for `elapsed` seconds.
  std::optional<double> seconds_left(int jobs, double elapsed) const;

 private:
  struct Row {
    std::size_t runs = 0;
    std::size_t timed_runs = 0;
    double seconds = 0;  // of the timed runs
  };

  double seconds_of_run(int clients) const;

  bool grows_with_clients_;
  std::map<int, Row> rows_;
  std::map<int, double> seconds_of_run_;  // for the rows that have been timed
};

}  // namespace contend
