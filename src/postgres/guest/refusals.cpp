// Functions that would wait or run outside virtual time, or tell of the host's CPUs. A patch or an extension
// that calls one ends the run.
#include "postgres/guest/turn.hpp"

// The arguments do not matter, so each is defined under another name, which no header declares.
#define REFUSE(name)                         \
  REPLACES void refused_##name() asm(#name); \
  void refused_##name() { contend::guest::refuse("a call of " #name); }

REFUSE(epoll_pwait)
REFUSE(epoll_pwait2)
REFUSE(eventfd)
REFUSE(get_nprocs)
REFUSE(getcpu)
REFUSE(io_uring_queue_init)
REFUSE(io_uring_queue_init_mem)
REFUSE(pause)
REFUSE(posix_spawn)
REFUSE(pselect)
REFUSE(pthread_cond_clockwait)
REFUSE(pthread_cond_timedwait)
REFUSE(pthread_cond_wait)
REFUSE(pthread_mutexattr_setpshared)
REFUSE(pthread_rwlockattr_setpshared)
REFUSE(pthread_spin_init)
REFUSE(sched_getcpu)
REFUSE(sem_clockwait)
REFUSE(sem_timedwait)
REFUSE(semop)
REFUSE(semtimedop)
REFUSE(sigsuspend)
REFUSE(sigtimedwait)
REFUSE(sigwait)
REFUSE(syscall)
REFUSE(timer_create)
REFUSE(timerfd_create)
REFUSE(vfork)

REPLACES void refused_popen(const char* command) asm("popen");
void refused_popen(const char* command) { contend::guest::refuse("the shell command ", command); }
