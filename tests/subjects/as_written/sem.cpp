#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <atomic>
#include <cerrno>
#include <climits>
#include <contend/subject.hpp>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <stdexcept>
using contend::expect;
// An error-checking mutex refuses a second lock and a stranger's unlock.
struct ErrorCheck {
  pthread_mutex_t m = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  void operation(contend::Client&) {
    pthread_mutex_lock(&m);
    expect(pthread_mutex_lock(&m) == EDEADLK, "no EDEADLK");
    pthread_mutex_unlock(&m);
  }
};
CONTEND_SUBJECT(ErrorCheck, "errorcheck");
// call_once may be retried after its function throws.
struct OnceRetry {
  std::once_flag flag;
  int tries = 0;
  void operation(contend::Client&) {
    for (;;) try {
        std::call_once(flag, [&] {
          if (tries++ == 0) throw std::runtime_error("first try");
        });
        return;
      } catch (const std::runtime_error&) {
      }
  }
};
CONTEND_SUBJECT(OnceRetry, "once-retry");
// A ticket lock that wakes only the next ticket's bit.
struct BitsetTicket {
  std::atomic<unsigned> next{0}, serving{0};
  long n = 0;
  void operation(contend::Client&) {
    unsigned mine = next.fetch_add(1);
    for (unsigned s; (s = serving.load()) != mine;)
      syscall(SYS_futex, &serving, FUTEX_WAIT_BITSET_PRIVATE, s, nullptr, nullptr, 1u << (mine % 32));
    ++n;
    serving.store(mine + 1);
    syscall(SYS_futex, &serving, FUTEX_WAKE_BITSET_PRIVATE, COUNT, nullptr, nullptr,
            1u << ((mine + OFFSET) % 32));
  }
};
CONTEND_SUBJECT(BitsetTicket, "bitset");
template <int Kind>
struct Rw {
  pthread_rwlock_t l;
  long a = 0;
  std::atomic<long> writes{0}, reads{0};
  Rw() {
    pthread_rwlockattr_t at;
    pthread_rwlockattr_init(&at);
    pthread_rwlockattr_setkind_np(&at, Kind);
    pthread_rwlock_init(&l, &at);
  }
  void operation(contend::Client& me) {
    if (me.random(10) == 0) {
      pthread_rwlock_wrlock(&l);
      ++a;
      me.work(std::chrono::microseconds(1));
      pthread_rwlock_unlock(&l);
      return;
    }
    pthread_rwlock_rdlock(&l);
    me.work(std::chrono::microseconds(1));
    if (NEST) {
      pthread_rwlock_rdlock(&l);
      pthread_rwlock_unlock(&l);
    }
    pthread_rwlock_unlock(&l);
  }
};
using R = Rw<PTHREAD_RWLOCK_PREFER_READER_NP>;
using W = Rw<PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP>;
CONTEND_SUBJECT(R, "prefer-reader");
CONTEND_SUBJECT(W, "prefer-writer");
template <int Kind>
struct Mx {
  pthread_mutex_t l;
  long a = 0;
  Mx() {
    pthread_mutexattr_t at;
    pthread_mutexattr_init(&at);
    pthread_mutexattr_settype(&at, Kind);
    pthread_mutex_init(&l, &at);
  }
  void operation(contend::Client& me) {
    pthread_mutex_lock(&l);
    ++a;
    pthread_mutex_unlock(&l);
    me.work(std::chrono::nanoseconds(300));
  }
};
using M1 = Mx<PTHREAD_MUTEX_NORMAL>;
using M2 = Mx<PTHREAD_MUTEX_ADAPTIVE_NP>;
CONTEND_SUBJECT(M1, "normal");
CONTEND_SUBJECT(M2, "adaptive");
struct Sem {
  sem_t s;
  Sem() { sem_init(&s, 0, 1); }
  void operation(contend::Client&) {
    sem_wait(&s);
    sem_post(&s);
  }
};
CONTEND_SUBJECT(Sem, "sem");
struct Plain {
  std::mutex m;
  void operation(contend::Client&) {
    m.lock();
    m.unlock();
  }
};
CONTEND_SUBJECT(Plain, "mutex");
