// `lazy-xadd`, except that readers of a popular lock stop writing to it. It follows BRAVO, by Dave Dice and
// Alex Kogan (2019).
//
// After N readers have come with no writer in between, the lock becomes biased. Then:
//
//  1. A reader puts the lock's name into a slot of its own, fences, and checks that the lock is still biased.
//  2. A writer takes the lock as usual, ends the bias, fences, and looks for slots that name the lock.
//  3. It adds its own number to such a slot by CAS, and sleeps until the reader empties the slot and wakes
//     it. It must not spin, because a reader may hold the lock across I/O.
//
// Of a reader and a writer, at least one sees the other. The lock's cache line stays in every reader's cache,
// which is what the root of an index and ProcArrayLock need when nobody writes. Backends remember which locks
// they found biased, because looking first would cost the other locks a transfer. The lock still has 16
// bytes, so it fits into a buffer descriptor. The price: the writer that ends a bias reads a cache line for
// each backend.
#include "one_word.hpp"

namespace contend::ON_MACHINE {
namespace {

enum class Bias : std::uint8_t {
  off,
  on,
  ending,  // closed to new readers, and old ones may be left
};

struct Extra {
  Atomic<Bias> bias{"bias"};
  Atomic<std::uint16_t> reads{"reads_since_write"};  // racy: it only has to be roughly right
};

static_assert(sizeof(LockWord) + sizeof(Extra) == 16);

// A slot has the lock's name in its low bits, and above them 1 + the number of the writer that awaits it.
constexpr int kWriterShift = 44;

struct alignas(kLineSize) ReaderSlot {
  Atomic<std::uint64_t> lock{"lock"};
};

struct Own {
  std::uint64_t reading = 0;  // what its slot holds
  std::array<std::uint64_t, 61> found_biased{};
};

class Biased final : public LWLockVariant {
 public:
  Biased(Core& core, int reads)
      : core_(core),
        inner_(Registry<LWLockVariant>::make({"lazy-xadd"}, core)),
        threshold_(reads),
        slots_(&core.arena.array<ReaderSlot>("BiasedReaders", core.config.backends())[0],
               core.config.backends()),
        own_(core) {}

  std::size_t state_size() const override { return sizeof(LockWord) + sizeof(Extra); }

  void construct(void* state) const override {
    inner_->construct(state);
    new (static_cast<std::byte*>(state) + sizeof(LockWord)) Extra();
  }

  bool acquire(Backend& me, LockRef lock, Mode mode) override {
    if (mode == Mode::shared && read_through_slot(me, lock)) return false;
    const bool slept = inner_->acquire(me, lock, mode);
    mode == Mode::shared ? count_read(me, lock) : void(end_bias(me, lock, Readers::await));
    return slept;
  }

  bool try_acquire(Backend& me, LockRef lock, Mode mode) override {
    if (!inner_->try_acquire(me, lock, mode)) return false;
    if (mode == Mode::shared || end_bias(me, lock, Readers::give_way)) return true;
    inner_->release(me, lock, mode);
    return false;
  }

  bool acquire_or_wait(Backend& me, LockRef lock) override {
    return inner_->acquire_or_wait(me, lock) && end_bias(me, lock, Readers::await);
  }

  void release(Backend& me, LockRef lock, Mode mode) override {
    if (mode != Mode::shared || own_[me].reading != name_of(lock)) return inner_->release(me, lock, mode);
    own_[me].reading = 0;
    empty_slot(me);
  }

  std::optional<std::uint64_t> wait_for_variable(Backend& me, LockRef lock, LockVariable variable,
                                                 std::uint64_t old) override {
    return inner_->wait_for_variable(me, lock, variable, old);
  }

  void update_variable(Backend& me, LockRef lock, LockVariable variable, std::uint64_t value) override {
    inner_->update_variable(me, lock, variable, value);
  }

  void release_and_clear(Backend& me, LockRef lock, LockVariable variable) override {
    inner_->release_and_clear(me, lock, variable);
  }

  bool is_at_rest(LockRef lock) const override { return inner_->is_at_rest(lock); }

 private:
  enum class Readers { await, give_way };

  Extra& extra_of(LockRef lock) const {
    return *reinterpret_cast<Extra*>(static_cast<std::byte*>(const_cast<void*>(lock.address)) +
                                     sizeof(LockWord));
  }

  // Its offset in the arena, where the procs come first, so never 0.
  std::uint64_t name_of(LockRef lock) const {
    return static_cast<const std::byte*>(lock.address) - core_.arena.base();
  }

  std::uint64_t& memory_of(Backend& me, LockRef lock) const {
    auto& found = own_[me].found_biased;
    return found[name_of(lock) / 8 % found.size()];
  }

  bool read_through_slot(Backend& me, LockRef lock) {
    if (memory_of(me, lock) != name_of(lock) || own_[me].reading != 0) return false;
    const auto is_biased = [&] { return extra_of(lock).bias.load(Order::acquire) == Bias::on; };
    const bool trusts_early_look = fault("LW-9") && is_biased();
    slots_[me.number].lock.exchange(name_of(lock));
    if (trusts_early_look || is_biased()) {
      own_[me].reading = name_of(lock);
      return true;
    }
    empty_slot(me);
    memory_of(me, lock) = 0;
    return false;
  }

  void empty_slot(Backend& me) {
    const ProcNo writer = static_cast<ProcNo>(slots_[me.number].lock.exchange(0) >> kWriterShift) - 1;
    if (writer == kNoProc) return;
    WakeList woken;
    woken.add(core_, writer, Mode::exclusive);
    woken.wake(me);
  }

  // The writer holds the inner lock, so it is in no queue, and can sleep as if a releaser had picked it.
  void await_reader(Backend& me, LockRef lock, ReaderSlot& slot) {
    me.proc.queue_state.store(QueueState::picked, Order::relaxed);
    std::uint64_t name = name_of(lock);
    if (slot.lock.compare_exchange(name, name | static_cast<std::uint64_t>(me.number + 1) << kWriterShift))
      return sleep_in_queue(me, lock);
    me.proc.queue_state.store(QueueState::idle, Order::relaxed);
  }

  // With the lock held shared, so no writer is there to miss the change. The release passes the last writer's
  // work on to readers that never touch the inner lock.
  void count_read(Backend& me, LockRef lock) {
    Extra& extra = extra_of(lock);
    if (extra.bias.load(Order::relaxed) != Bias::on) {
      const std::uint16_t reads = extra.reads.load(Order::relaxed) + 1;
      if (reads < threshold_) return extra.reads.store(reads, Order::relaxed);
      // Release publishes the last writer's work. The fence in taking the inner lock also does.
      extra.bias.store(Bias::on, Order::release);
    }
    memory_of(me, lock) = name_of(lock);
  }

  // With the lock held exclusively. False if readers are left and were not to be awaited.
  bool end_bias(Backend& me, LockRef lock, Readers readers) {
    Extra& extra = extra_of(lock);
    extra.reads.store(0, Order::relaxed);
    if (extra.bias.load(Order::relaxed) == Bias::off) return true;
    extra.bias.exchange(Bias::ending);
    machine::scan(slots_.data(), slots_.size());
    for (ReaderSlot& slot : slots_) {
      if (slot.lock.scanned() != name_of(lock)) continue;
      if (readers == Readers::give_way) return false;
      await_reader(me, lock, slot);
    }
    machine::fence(Order::acquire);
    extra.bias.store(Bias::off, Order::relaxed);
    return true;
  }

  Core& core_;
  std::unique_ptr<LWLockVariant> inner_;
  int threshold_;
  std::span<ReaderSlot> slots_;
  PerBackend<Own> own_;
};

const Register<Biased> kBiasedVariant(
    {.name = "biased",
     .summary = "lazy-xadd; after N reads without a write, readers use slots of their own",
     .default_parameter = 512});

}  // namespace
}  // namespace contend::ON_MACHINE
