// Subjects that spend their time on instructions, and never call me.work.
#include <atomic>
#include <cmath>
#include <contend/subject.hpp>

// Three instructions a turn.
[[gnu::always_inline]] inline void compute(long turns) {
  long value = 3;
  asm volatile("1: imulq %0, %0; decq %1; jnz 1b" : "+r"(value), "+r"(turns));
}

template <long turns>
struct Alone {
  void operation(contend::Client& /*me*/) { compute(turns); }
};
CONTEND_SUBJECT(Alone<1000>, "3000-instructions");
CONTEND_SUBJECT(Alone<2000>, "6000-instructions");

// No branch lies between the unlocking store and the computing after it.
template <bool under_lock>
struct Scramble {
  std::atomic<int> tickets{0};
  std::atomic<int> turn{0};

  [[gnu::always_inline]] static void scramble(unsigned long value) {
#pragma GCC unroll 1000
    for (int round = 0; round < 1000; ++round) value = (value ^ value >> 7) * 1000003;
    asm volatile("" : : "r"(value));
  }

  void operation(contend::Client& /*me*/) {
    const int ticket = tickets.fetch_add(1);
    while (turn.load(std::memory_order_acquire) != ticket) __builtin_ia32_pause();
    if (under_lock) scramble(ticket);
    turn.store(ticket + 1, std::memory_order_release);
    if (!under_lock) scramble(ticket);
  }
};
CONTEND_SUBJECT(Scramble<true>, "under-lock");
CONTEND_SUBJECT(Scramble<false>, "after-lock");

// Only the first client computes, and the others must not pay for it when they take over the host's CPU.
struct Uneven {
  std::atomic<long> counter{0};
  std::atomic<long> slow{0};

  void operation(contend::Client& me) {
    const auto start = std::chrono::steady_clock::now();
    if (me.index() == 0) compute(100'000);
    counter.fetch_add(1);
    const bool was_slow = std::chrono::steady_clock::now() - start > std::chrono::microseconds(30);
    contend::expect(was_slow == (me.index() == 0), "one client paid for another's instructions");
  }
};
CONTEND_SUBJECT(Uneven, "uneven");

struct Logarithms {
  void operation(contend::Client& me) {
    double value = me.index();
    for (int round = 0; round < 100; ++round) value = std::log(value + 2);
    contend::expect(value > 1.14 && value < 1.15, "the logarithm is wrong");
  }
};
CONTEND_SUBJECT(Logarithms, "logarithms");
