// An ordinary program. The environment variable CASE chooses what it does.
#include <atomic>
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

template <class Body>
void in_threads(int count, Body body) {
  std::vector<std::thread> threads;
  for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
  for (std::thread& thread : threads) thread.join();
}

std::atomic<long> counter{0};
std::mutex mutex;
std::condition_variable changed;
long guarded = 0;

int main() {
  const std::string_view chosen = std::getenv("CASE");
  if (chosen == "long-loops") {
    in_threads(4, [](int) {
      for (int i = 0; i < 3000; ++i) {
        const std::lock_guard guard(mutex);
        ++guarded;
      }
    });
    assert(guarded == 12000);
  } else if (chosen == "many-threads" || chosen == "too-many-threads") {
    const int count = chosen == "many-threads" ? 16 : 40;
    in_threads(count, [=](int) {
      for (++counter; counter < count;) std::this_thread::yield();
    });
  } else if (chosen == "guarding-timeout") {
    in_threads(2, [](int thread) {
      std::unique_lock guard(mutex);
      guarded += thread;
      changed.notify_all();
      assert(changed.wait_for(guard, std::chrono::seconds(5), [] { return guarded > 0; }));
    });
  } else if (chosen == "lost-update") {
    in_threads(2, [](int) { counter = counter + 1; });
    assert(counter == 2);
  } else if (chosen == "late-race") {
    in_threads(2, [](int thread) {
      for (int i = 0; i < 500; ++i) counter.fetch_add(1, std::memory_order_relaxed);
      if (counter.load(std::memory_order_relaxed) > 900) guarded = thread;
    });
  } else if (chosen == "polls-for-ever") {
    in_threads(2, [](int) {
      while ((std::lock_guard(mutex), guarded == 0)) std::this_thread::yield();
    });
  } else if (chosen == "too-long") {
    in_threads(2, [](int) {
      for (long i = 0; i < 1000000000; ++i) ++counter;
    });
  }
}
