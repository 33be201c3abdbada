// Clients share data in groups of 8, or of N with --cxxflags=-DGROUP=N, and compute between updates.
#include <array>
#include <atomic>
#include <contend/subject.hpp>
#include <mutex>

#ifndef GROUP
#define GROUP 8
#endif

namespace {

struct alignas(64) Word {
  std::atomic<long> value{0};
  long plain = 0;
};

struct Shared {
  std::mutex mutex;
  std::array<Word, 5> words;
};

void add_to_five_under_a_mutex(Shared& shared) {
  const std::lock_guard guard(shared.mutex);
  for (Word& word : shared.words) ++word.plain;
}

void add_to_five(Shared& shared) {
  for (Word& word : shared.words) word.value.fetch_add(1);
}

void flip_a_bit(Shared& shared) { shared.words[0].value.fetch_xor(1); }

void add_by_compare_and_swap(Shared& shared) {
  std::atomic<long>& value = shared.words[0].value;
  for (long seen = value.load(); !value.compare_exchange_weak(seen, seen + 1);) {
  }
}

template <void (*update)(Shared&)>
struct Groups {
  std::array<Shared, 1024 / GROUP + 1> groups;

  // Clients that are left over join the groups that there are.
  void operation(contend::Client& me) {
    const int count = me.count() < GROUP ? 1 : me.count() / GROUP;
    update(groups[me.index() % count % groups.size()]);
    me.work(std::chrono::nanoseconds(600));
  }
};

}  // namespace

CONTEND_SUBJECT(Groups<add_to_five_under_a_mutex>, "mutex");
CONTEND_SUBJECT(Groups<add_to_five>, "five-adds");
CONTEND_SUBJECT(Groups<flip_a_bit>, "xor");
CONTEND_SUBJECT(Groups<add_by_compare_and_swap>, "compare-and-swap");
