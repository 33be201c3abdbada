// libstdc++ 12 can leave a waiter asleep on a free std::binary_semaphore. Later versions pass throughout.
#include <atomic>
#include <condition_variable>
#include <contend/subject.hpp>
#include <memory>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
using contend::expect;
template <class T>
struct Lock {
  std::atomic<T> word{0};
  long n = 0;
  void operation(contend::Client&) {
    while (word.exchange(1, std::memory_order_acquire)) word.wait(1, std::memory_order_relaxed);
    ++n;
    word.store(0, std::memory_order_release);
    word.notify_one();
  }
};
CONTEND_SUBJECT(Lock<int>, "int");
CONTEND_SUBJECT(Lock<long>, "long");
CONTEND_SUBJECT(Lock<char>, "char");
struct Sem {
  std::binary_semaphore s{1};
  long n = 0;
  void operation(contend::Client&) {
    s.acquire();
    ++n;
    s.release();
  }
};
CONTEND_SUBJECT(Sem, "binary-semaphore");
struct Once {
  std::once_flag f;
  long n = 0;
  void operation(contend::Client&) {
    std::call_once(f, [&] { ++n; });
    expect(n == 1, "twice");
  }
};
CONTEND_SUBJECT(Once, "once");
struct Sp {
  std::atomic<std::shared_ptr<int>> p{std::make_shared<int>(1)};
  void operation(contend::Client& me) {
    if (me.random(2))
      p.store(std::make_shared<int>(1));
    else
      expect(*p.load() == 1, "bad");
  }
};
CONTEND_SUBJECT(Sp, "atomic-shared-ptr");
