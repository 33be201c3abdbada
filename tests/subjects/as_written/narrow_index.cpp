// A ring of 16 slots whose indexes have 8 bits, so that its test for a full ring fails once they wrap.
#include <atomic>
#include <contend/subject.hpp>
#include <cstdint>

struct Ring {
  std::atomic<std::uint8_t> head{0};
  std::atomic<std::uint8_t> tail{0};
  unsigned slots[16]{};
  unsigned pushed = 0;
  unsigned popped = 0;

  void operation(contend::Client& me) {
    if (me.index() == 0) push();
    if (me.index() == 1) pop();
  }

  void push() {
    const std::uint8_t at = head.load();
#ifdef FIXED
    if (static_cast<std::uint8_t>(at - tail.load()) == 16) return;
#else
    if (at - tail.load() == 16) return;
#endif
    slots[at % 16] = pushed++;
    head = at + 1;
  }

  void pop() {
    const std::uint8_t at = tail.load();
    if (at == head.load()) return;
    contend::expect(slots[at % 16] == popped++, "an item was overwritten");
    tail = at + 1;
  }
};

CONTEND_SUBJECT(Ring, "ring");
