// A cache that moves an entry to the end of its list under a shared lock.
#include <list>
#include <mutex>
#include <shared_mutex>
#include <thread>

int main() {
  std::shared_mutex mutex;
  std::list<int> entries{1, 2, 3};
  const auto use = [&](std::list<int>::iterator entry) {
#ifdef FIXED
    const std::unique_lock lock(mutex);
#else
    const std::shared_lock lock(mutex);
#endif
    entries.splice(entries.end(), entries, entry);
  };
  const auto first = entries.begin();
  const auto second = std::next(first);
  std::thread other(use, first);
  use(second);
  other.join();
}
