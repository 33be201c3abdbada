#include "runs/forecast.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

namespace contend {
namespace {

TEST(Forecast, DoesNotJumpWhenRunsGrowWithTheClients) {
  const auto seconds_with = [](int clients) { return std::min(clients, 72) / 10.0; };
  constexpr std::array kOrder{1, 288, 2, 9, 18, 36, 72, 144};
  Forecast forecast(true);
  double total = 0;
  for (const int clients : kOrder) {
    forecast.expect(clients, 1);
    total += seconds_with(clients);
  }
  double elapsed = 0;
  for (const int clients : kOrder) {
    forecast.record(clients, 1, seconds_with(clients));
    elapsed += seconds_with(clients);
    const std::optional<double> left = forecast.seconds_left(1, elapsed);
    ASSERT_EQ(left.has_value(), clients != 1);
    EXPECT_NEAR(elapsed + left.value_or(total - elapsed), total, total / 4) << clients;
  }
}

TEST(Forecast, TakesRunsToBeAlikeOtherwiseAndSharesThemAmongJobs) {
  Forecast forecast(false);
  forecast.expect(1, 10);
  forecast.expect(8, 10);
  EXPECT_FALSE(forecast.seconds_left(2, 0));
  forecast.record(1, 2, 6);
  EXPECT_EQ(forecast.seconds_left(2, 3), 27);
}

}  // namespace
}  // namespace contend
