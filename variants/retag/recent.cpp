// `reuse`, and a backend goes straight to the buffers that it has found again and again.
//
// Every client looks up the root of an index, so one partition lock has all of them as readers, and each
// retag in that partition puts them to sleep. Here the root needs no lookup:
//
//  1. Compare the remembered buffer's tag, without a lock, so that a wrong guess seldom disturbs anybody.
//  2. Pin the buffer by a CAS that refuses it unless it is valid.
//  3. Our pin now keeps the tag from changing. Compare it again, and unpin if it is another page's.
//
// A retag that began before the pin has cleared the valid flag, and one that begins later finds two pins.
// Pinning first and looking afterwards would break the rule that an evictor has the only pin on a buffer
// without a tag. These are the steps of ReadRecentBuffer in PostgreSQL 19 (commit 819dc118c0), which only
// recovery calls. The price: the pin must be a CAS, and a guess that goes wrong after step 1 may make a retag
// choose again.
#include "entry_reuse.hpp"

namespace contend::ON_MACHINE {
namespace {

// A page keeps its place only if it is asked for more often than all others that share the place.
struct Guess {
  static constexpr int kTrusted = 2;
  static constexpr int kMaxTrust = 8;

  PageId page;
  BufferId buffer = BufferId::none;
  int trust = 0;
};

class Recent final : public EntryReuse {
 public:
  explicit Recent(BufferPool& pool) : EntryReuse(pool), guesses_(pool.core()) {}

  BufferId pin_without_lookup(Backend& me, const PageKey& wanted) override {
    Guess& guess = guess_for(me, wanted);
    if (guess.page != wanted.key.page || guess.trust < Guess::kTrusted) return BufferId::none;
    const bool right = pin_if_it_holds(me, guess.buffer, wanted);
    guess.trust = right ? Guess::kMaxTrust : 0;
    return right ? guess.buffer : BufferId::none;
  }

  void looked_up(Backend& me, const PageKey& page, BufferId buffer) override {
    Guess& guess = guess_for(me, page);
    if (guess.page == page.key.page || guess.trust == 0) {
      guess = {page.key.page, buffer, guess.trust + 1};
    } else {
      --guess.trust;
    }
  }

 private:
  using Guesses = std::array<Guess, 32>;

  bool pin_if_it_holds(Backend& me, BufferId buffer, const PageKey& page) const {
    const Descriptors& buffers = pool_.buffers();
    if (buffers[buffer].tag_hash.load(Order::relaxed) != short_hash(page) ||
        !buffers.pin_if_valid(me, buffer))
      return false;
    if (fault("BUF-13") || buffers[buffer].tag.get() == page.key) return true;
    buffers.unpin(me, buffer);
    return false;
  }

  Guess& guess_for(Backend& me, const PageKey& page) const {
    return guesses_[me][page.hash % guesses_[me].size()];
  }

  PerBackend<Guesses> guesses_;
};

const Register<Recent> kRecentVariant(
    {.name = "recent", .summary = "reuse, and no lookup for a page that a backend keeps finding"});

}  // namespace
}  // namespace contend::ON_MACHINE
