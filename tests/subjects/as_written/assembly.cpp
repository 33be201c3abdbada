// Atomics and fences in x86-64 assembly, and volatile accesses beside them. Each subject whose name starts
// with "broken" must fail.
#include <contend/subject.hpp>
#include <cstdint>

using contend::Client;
using contend::expect;

#define BARRIER() asm volatile("" ::: "memory")

// The spinlock of PostgreSQL, which is released by a volatile store.
template <bool is_locked>
struct TestAndSet {
  volatile char word = 0;
  long total = 0;

  bool is_taken() {
    char old = 1;
    if (is_locked) {
      asm volatile("cmpb $0, %1\n jne 1f\n lock\n xchgb %0, %1\n1:"
                   : "+q"(old), "+m"(word)
                   :
                   : "memory", "cc");
    } else {
      asm volatile("xorl %%eax, %%eax; cmpxchgb %0, %1; setne %0"
                   : "+q"(old), "+m"(word)
                   :
                   : "memory", "eax");
    }
    return old != 0;
  }

  void operation(Client& /*me*/) {
    while (is_taken()) asm volatile("rep; nop");
    ++total;
    BARRIER();
    word = 0;
  }
};
CONTEND_SUBJECT(TestAndSet<true>, "test-and-set");
CONTEND_SUBJECT(TestAndSet<false>, "broken-lock-prefix");

enum class Fence { none, mfence, locked_add, sync_builtin };

// Peterson's lock needs a fence even on x86-64, where a load may pass an earlier store.
template <Fence fence>
struct Peterson {
  volatile int wants[2] = {};
  volatile int victim = 0;
  int unrelated[2] = {};
  long total = 0;

  void operation(Client& me) {
    const int self = me.index();
    if (self > 1) return;
    wants[self] = 1;
    victim = self;
    if (fence == Fence::mfence) asm volatile("mfence" ::: "memory");
    if (fence == Fence::locked_add) asm volatile("lock; addl $0, 0(%%rsp)" ::: "memory", "cc");
    if (fence == Fence::sync_builtin) __sync_fetch_and_add(&unrelated[self], 1);
    while (wants[1 - self] && victim == self) {
    }
    BARRIER();
    ++total;
    BARRIER();
    wants[self] = 0;
  }
};
CONTEND_SUBJECT(Peterson<Fence::mfence>, "mfence");
CONTEND_SUBJECT(Peterson<Fence::locked_add>, "locked-add");
CONTEND_SUBJECT(Peterson<Fence::sync_builtin>, "sync-builtin");
CONTEND_SUBJECT(Peterson<Fence::none>, "broken-fence");

// A bit lock, whose bit lies in the second word of the bitmap.
struct Bits {
  std::uint32_t bitmap[2] = {};
  long total = 0;

  void operation(Client& /*me*/) {
    for (bool was_set = true; was_set;)
      asm volatile("lock btsl %2, %1" : "=@ccc"(was_set), "+m"(bitmap) : "r"(37) : "memory");
    ++total;
    asm volatile("lock btrl $5, %0" : "+m"(bitmap[1]) : : "memory", "cc");
  }
};
CONTEND_SUBJECT(Bits, "bits");

// Each instruction must leave in memory, in registers and in the flags what the processor does.
struct Arithmetic {
  struct alignas(16) Words {
    std::uint64_t pair[2];
    std::uint64_t quad;
    std::uint32_t word;
    std::uint16_t half;
    std::uint8_t byte;
  } own[64];

  void operation(Client& me) {
    Words& w = own[me.index()] = {{1, 2}, 5, 12, 0xFFFF, 3};
    std::uint64_t old = -7;
    bool is_zero = false;
    asm volatile("lock xaddq %0, %1; lock negq %1" : "+r"(old), "+m"(w.quad));
    asm volatile("lock orl $3, %0; lock andl $-2, %0; lock xorl %1, %0; lock notl %0"
                 : "+m"(w.word)
                 : "r"(16));
    asm volatile("lock incw %0" : "+m"(w.half), "=@ccz"(is_zero));
    asm volatile("lock subb $5, %0; lock decb %0; addb $1, %0" : "+m"(w.byte));
    expect(old == 5 && w.quad == 2 && w.word == ~30U && w.half == 0 && is_zero && w.byte == 254,
           "wrong sums");
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    for (const bool must_succeed : {false, true}) {
      asm volatile("lock cmpxchg16b %0"
                   : "+m"(w.pair), "=@ccz"(is_zero), "+a"(low), "+d"(high)
                   : "b"(3L), "c"(4L));
      expect(is_zero == must_succeed && low == 1 && high == 2, "a wide CAS has the wrong result");
    }
    expect(w.pair[0] == 3 && w.pair[1] == 4, "a wide CAS has stored the wrong value");
  }
};
CONTEND_SUBJECT(Arithmetic, "arithmetic");

template <bool is_locked>
struct Counter {
  long count = 0;
  long own[64] = {};

  void operation(Client& me) {
    ++own[me.index()];
    if (is_locked) asm volatile("lock incq %0" : "+m"(count));
    if (!is_locked) asm volatile("incq %0" : "+m"(count));
  }
  bool audit() const {
    long sum = 0;
    for (const long part : own) sum += part;
    return count == sum;
  }
};
CONTEND_SUBJECT(Counter<true>, "counter");
CONTEND_SUBJECT(Counter<false>, "broken-counter");
