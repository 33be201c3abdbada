// Operations whose work a compiler may remove.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <contend/subject.hpp>
#include <numeric>

struct Search {
  std::array<int, 4096> keys;
  Search() { std::iota(keys.begin(), keys.end(), 0); }
  bool has(int key) const { return std::binary_search(keys.begin(), keys.end(), key); }
};

struct UnusedSearch : Search {
  void operation(contend::Client& me) { has(me.random(4096)); }
};

struct UsedSearch : Search {
  void operation(contend::Client& me) { contend::expect(has(me.random(4096)), "a key is missing"); }
};

// A compiler would turn a loop of these into one addition.
struct OwnCounter {
  std::array<long, 64> counts{};
  void operation(contend::Client& me) { ++counts[me.index()]; }
};

// It touches no memory, and takes only a few instructions.
struct Arithmetic {
  void operation(contend::Client& me) {
    const int square = me.random(100) * me.random(100);
    asm volatile("" : : "r"(square));
  }
};

// The simulator warns of this call, which must not excuse the other subjects.
struct Unseen {
  void operation(contend::Client&) { getppid(); }
};

CONTEND_SUBJECT(Arithmetic, "arithmetic");
CONTEND_SUBJECT(Unseen, "unseen");
CONTEND_SUBJECT(OwnCounter, "own-counter");
CONTEND_SUBJECT(UsedSearch, "used-search");
CONTEND_SUBJECT(UnusedSearch, "unused-search");
