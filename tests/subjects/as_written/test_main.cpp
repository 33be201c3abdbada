#include <cassert>
#include <cstdio>
#include <thread>
#include <vector>
#include "mpmc.hpp"
#ifdef FIXED
constexpr bool kBug = false;
#else
constexpr bool kBug = true;
#endif
int main() {
  static Mpmc<long, 2, 64, kBug> q;
  std::atomic<long> sum{0};
  std::vector<std::thread> ts;
  for (int p = 0; p < 2; p++)
    ts.emplace_back([&] {
      for (long i = 1; i <= 3; i++)
        while (!q.try_push(i)) std::this_thread::yield();
    });
  for (int c = 0; c < 2; c++)
    ts.emplace_back([&] {
      long v;
      for (int i = 0; i < 3; i++) {
        while (!q.try_pop(v)) std::this_thread::yield();
        sum += v;
      }
    });
  for (auto& t : ts) t.join();
  assert(sum == 12);
  puts("ok");
}
