// Mistakes that a variant's author might make. Each must be reported.
#include <cstdlib>

#include "engine/clock/clock.hpp"

namespace contend::ON_MACHINE {
namespace {

enum class Mistake { changes_itself, spins_for_ever, overflows_stack };

const Setting kMistake("mistake", OneOf<Mistake>{{"changes-itself", "spins-for-ever", "overflows-stack"}},
                       Mistake::changes_itself, "what clock=mistaken does wrong");
const Setting kFirstMistaken("first_mistaken", Integer{0, 1000}, 0,
                             "the first client that makes the mistake");

template <class T>
concept CanAdd = requires(Atomic<T> word) { word.fetch_add(T{}); };
static_assert(CanAdd<int> && !CanAdd<Lsn> && !CanAdd<bool>);

[[gnu::noinline]] void fill_stack() {
  std::array<char, 200 << 10> large;
  large.fill(1);
  asm volatile("" : : "r"(large.data()) : "memory");
}

class Mistaken final : public ClockVariant {
 public:
  explicit Mistaken(const VictimSearch& search)
      : inner_(Registry<ClockVariant>::make({"atomic"}, search)),
        mistake_(search.core.config[kMistake]),
        first_(search.core.config[kFirstMistaken]),
        never_(search.core.arena.make<Atomic<bool>>("Never")) {}

  Claim take_victim(Backend& me) override {
    if (mistake_ == Mistake::changes_itself) ++calls_;
    if (mistake_ == Mistake::overflows_stack && me.number >= first_) fill_stack();
    while (mistake_ == Mistake::spins_for_ever && !never_.load(Order::relaxed)) {
    }
    return inner_->take_victim(me);
  }

  void add_free(Backend& me, BufferId buffer) override { inner_->add_free(me, buffer); }
  std::uint64_t ticks() const override { return inner_->ticks(); }

 private:
  std::unique_ptr<ClockVariant> inner_;
  Mistake mistake_;
  int first_;
  Atomic<bool>& never_;
  int calls_ = 0;
};

const Register<Mistaken> registration({.name = std::getenv("CONTEND_TEST_NAME_CLASH") != nullptr ? "atomic"
                                                                                                 : "mistaken",
                                       .summary = "atomic, with a mistake"});

}  // namespace
}  // namespace contend::ON_MACHINE
