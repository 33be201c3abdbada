// `reuse`, and a backend goes straight to the buffers that it has found again and again.
//
// Every client looks up the root of an index, so one partition lock has all of them as readers, and each
// retag in that partition puts them to sleep. Here the root needs no lookup:
//
//  1. Pin the remembered buffer, whatever it holds by now.
//  2. If it was valid, our pin keeps its tag from changing. Compare the tag, and unpin if it is another's.
//
// A retag that began before the pin has cleared the valid flag, and one that begins later finds two pins. The
// price: a wrong guess raises another page's usage count, and may make a retag choose again.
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
    const Descriptors& buffers = pool_.buffers();
    if (buffers.pin(me, guess.buffer) && buffers[guess.buffer].tag.get() == wanted.key) {
      guess.trust = Guess::kMaxTrust;
      return guess.buffer;
    }
    buffers.unpin(me, guess.buffer);
    guess.trust = 0;
    return BufferId::none;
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

  Guess& guess_for(Backend& me, const PageKey& page) const {
    return guesses_[me][page.hash % guesses_[me].size()];
  }

  PerBackend<Guesses> guesses_;
};

const Register<Recent> registration(
    {.name = "recent", .summary = "reuse, and no lookup for a page that a backend keeps finding"});

}  // namespace
}  // namespace contend::ON_MACHINE
