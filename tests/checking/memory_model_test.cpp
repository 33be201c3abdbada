// Compares the memory model with RC11's axioms on random litmus programs. The reference tries every choice of
// reads-from and of modification order, and keeps the consistent ones. The checker must show the same
// outcomes: one more would be a false alarm, and one fewer a false pass.
#include <gmock/gmock.h>

#include <set>

#include "machine/checking/scheduler.hpp"
#include "support/random.hpp"

namespace contend::checking {
namespace {

using enum std::memory_order;

// Each write stores its own number in the program, from 1.
struct Instruction {
  TaskId thread;
  char kind;  // Read, Write, Update (an exchange) or Fence
  int object;
  std::memory_order order;

  bool reads() const { return kind == 'R' || kind == 'U'; }
  bool writes() const { return kind == 'W' || kind == 'U'; }
};

constexpr int kObjects = 3;
using Instructions = std::vector<Instruction>;  // thread by thread
using Values = std::vector<int>;  // what each instruction read, and then each object's last value

// A relation on the instructions of a program.
struct Edges {
  std::array<Bits, 12> from{};

  template <class Holds>
  static Edges where(int size, Holds holds) {
    Edges edges;
    for (int a = 0; a < size; ++a) {
      for (int b = 0; b < size; ++b) edges.from[a] |= holds(a, b) ? only(b) : 0;
    }
    return edges;
  }

  template <class Combine>
  Edges with(Edges other, Combine combine) const {
    for (std::size_t a = 0; a < from.size(); ++a) other.from[a] = combine(from[a], other.from[a]);
    return other;
  }
  Edges operator|(const Edges& other) const { return with(other, std::bit_or()); }
  Edges operator&(const Edges& other) const { return with(other, std::bit_and()); }
  Edges operator*(const Edges& next) const {
    return with(next, [&](Bits steps, Bits /*unused*/) {
      Bits reached = 0;
      for (; steps != 0; steps &= steps - 1) reached |= next.from[std::countr_zero(steps)];
      return reached;
    });
  }
  Edges closure() const {
    const Edges longer = *this | *this * *this;
    return longer.from == from ? longer : longer.closure();
  }
  bool is_irreflexive() const {
    for (int a = 0; a < std::ssize(from); ++a) {
      if ((from[a] & only(a)) != 0) return false;
    }
    return true;
  }
};

class Axioms {
 public:
  explicit Axioms(const Instructions& program) : code_(program), size_(static_cast<int>(program.size())) {
    order_writes(0);
  }

  std::set<Values> outcomes;

 private:
  template <class Holds>
  Edges those(Holds holds) const {
    return Edges::where(size_, [&](int a, int b) { return a == b && holds(code_[a]); });
  }

  void order_writes(int object) {
    if (object == kObjects) return choose_sources(0);
    std::vector<int> writes;
    for (int i = 0; i < size_; ++i) {
      if (code_[i].writes() && code_[i].object == object) writes.push_back(i);
    }
    do {
      if (!std::ranges::is_sorted(writes,
                                  [&](int a, int b) { return a < b && code_[a].thread == code_[b].thread; }))
        continue;
      int& last = values_[size_ + object] = 0;
      for (const int write : writes) {
        place_[write + 1] = place_[last] + 1;
        values_[write] = code_[write].reads() ? last : 0;
        last = write + 1;
      }
      order_writes(object + 1);
    } while (std::ranges::next_permutation(writes).found);
  }

  void choose_sources(int i) {
    if (i == size_) {
      if (!outcomes.contains(values_) && is_consistent()) outcomes.insert(values_);
      return;
    }
    if (code_[i].kind != 'R') return choose_sources(i + 1);
    for (values_[i] = 0; values_[i] <= size_; ++values_[i]) {
      const int source = values_[i] - 1;
      if (source < 0 || (code_[source].writes() && code_[source].object == code_[i].object))
        choose_sources(i + 1);
    }
  }

  // A read-modify-write is one event here, and a store does not continue a release sequence, as in C++20.
  bool is_consistent() const {
    const Edges rf =
        Edges::where(size_, [&](int a, int b) { return code_[b].reads() && values_[b] == a + 1; });
    if (!(sb_ | rf).closure().is_irreflexive()) return false;
    const Edges mo_rb =
        same_object_ & Edges::where(size_, [&](int a, int b) {
          return code_[b].writes() && place_[code_[a].writes() ? a + 1 : values_[a]] < place_[b + 1];
        });
    const Edges eco = (rf | mo_rb).closure();
    const Edges sw = releases_ * (all_ | fences_ * sb_) * rf.closure() * (all_ | sb_ * fences_) * acquires_;
    const Edges hb = (sb_ | sw).closure();
    if (!(hb * eco).is_irreflexive()) return false;
    const Edges scb = sb_ | sb_elsewhere_ * hb * sb_elsewhere_ | (hb & same_object_) | mo_rb;
    const Edges fence = seq_cst_ & fences_;
    const Edges psc =
        (seq_cst_ | fence * hb) * scb * (seq_cst_ | hb * fence) | fence * (hb | hb * eco * hb) * fence;
    return psc.closure().is_irreflexive();
  }

  bool share_object(int a, int b) const { return code_[a].object == code_[b].object && code_[a].object >= 0; }

  const Instructions& code_;
  int size_;
  Values values_ = Values(size_ + kObjects);
  std::vector<int> place_ = std::vector<int>(size_ + 1);  // in the modification order, by value
  Edges all_ = those([](const Instruction&) { return true; });
  Edges fences_ = those([](const Instruction& it) { return it.kind == 'F'; });
  Edges seq_cst_ = those([](const Instruction& it) { return it.order == seq_cst; });
  Edges releases_ = those([](const Instruction& it) { return it.order >= release && it.kind != 'R'; });
  Edges acquires_ = those(
      [](const Instruction& it) { return it.order != relaxed && it.order != release && it.kind != 'W'; });
  Edges sb_ = Edges::where(size_, [&](int a, int b) { return a < b && code_[a].thread == code_[b].thread; });
  Edges same_object_ = Edges::where(size_, [&](int a, int b) { return share_object(a, b); });
  Edges sb_elsewhere_ = sb_ & Edges::where(size_, [&](int a, int b) { return !share_object(a, b); });
};

// Runs a program on the scheduler in every way that it offers.
class Interpreter final : public Scheduler, Chooser {
 public:
  std::set<Values> outcomes_of(const Instructions& program) {
    code_ = program;
    std::set<Values> outcomes;
    do {
      words_ = {};
      values_.assign(code_.size() + kObjects, 0);
      depth_ = 0;
      effort_limit_ = 1 << 20;
      begin(*this, nullptr);
      for (TaskId task = 0; task <= code_.back().thread; ++task) start(task);
      run();
      std::ranges::copy(words_, values_.end() - kObjects);
      outcomes.insert(values_);
      while (!untried_.empty() && (untried_.back() &= untried_.back() - 1) == 0) untried_.pop_back();
    } while (!untried_.empty());
    return outcomes;
  }

 private:
  int choose(const Choice& /*choice*/, const Answers& answers) override {
    if (depth_ == untried_.size()) untried_.push_back(answers.possible);
    return std::countr_zero(untried_[depth_++]);
  }

  void run_task(TaskId task) override {
    for (int i = 0; i < std::ssize(code_); ++i) {
      const auto [thread, kind, object, order] = code_[i];
      if (thread != task) continue;
      if (kind == 'F') {
        order_memory(order, nullptr);
        continue;
      }
      step(nullptr);
      const MemoryAccess access{&words_[object], sizeof(int)};
      const Target target = target_of(access);
      const View view =
          memory_.view(task, target.object, order, kind == 'U' ? target.object.stores.chain_ends() : 0xFF);
      const auto update = [&](Word /*old*/) { return Word(i) + 1; };
      if (kind == 'W') write(target, i + 1, order, false);
      if (kind == 'R') values_[i] = static_cast<int>(read(target, view, order).value);
      if (kind == 'U')
        values_[i] = static_cast<int>(read(target, view, Kind::modify, order, order, update).value);
    }
  }

  void handle_stall() override {
    for (const auto& object : memory_.objects()) settle(*object, nullptr);
    end_run({});
  }
  void handle_long_run() override {}

  Instructions code_;
  std::array<int, kObjects> words_{};
  Values values_;
  std::vector<Bits> untried_;  // at each choice of the run; the lowest bit is the present answer
  std::size_t depth_ = 0;
};

// Such as "Wxs Rya|Wyl Fs": a kind, an object, and r(elaxed), a(cquire), (re)l(ease), b(oth) or s(eq_cst).
Instructions parse_program(const std::string& text) {
  Instructions program;
  TaskId thread = 0;
  for (std::size_t at = 0; at < text.size(); thread += text[at++] == '|' ? 1 : 0) {
    const char kind = text[at++];
    const int object = kind == 'F' ? -1 : text[at++] - 'x';
    program.push_back({thread, kind, object, std::memory_order(std::string_view("r-albs").find(text[at++]))});
  }
  return program;
}

std::string draw_program(Random& random, int size) {
  const auto one_of = [&](std::string_view letters) { return letters[random.below(letters.size())]; };
  const std::string_view objects = random.below(4) == 0 ? "xyz" : "xy";
  std::string text;
  for (int i = 0, threads = 1, in_thread = 0; i < size; ++i, ++in_thread) {
    const bool splits =
        threads < 4 && random.below(8) < std::array{0U, 1U, 5U, 8U, 8U}[std::min(in_thread, 4)];
    if (i > 0) text += splits ? '|' : ' ';
    if (splits) in_thread = 0, ++threads;
    const char kind = one_of("RRRWWWU");
    if (in_thread > 0 && text.size() < 36 && random.below(6) == 0 && ++i) text += {'F', one_of("alsss"), ' '};
    text += {kind, one_of(objects), one_of(kind == 'R' ? "rass" : kind == 'W' ? "rlss" : "ralbss")};
  }
  return text;
}

void expect_rc11(Interpreter& interpreter, const std::string& text) {
  const Instructions program = parse_program(text);
  EXPECT_THAT(interpreter.outcomes_of(program), testing::ContainerEq(Axioms(program).outcomes)) << text;
}

TEST(CppMemoryModel, TheClassicShapesHaveExactlyTheOutcomesOfRc11) {
  Interpreter interpreter;
  for (const char* shape : {
           "Wxs|Wys|Rxa Rys|Rya Rxs",        // IRIW with acquire and seq_cst loads
           "Wxs|Wys|Rxs Rys|Rys Rxs",        // IRIW
           "Wxr|Wyr|Rxr Fs Ryr|Ryr Fs Rxr",  // IRIW with fences
           "Wxr Rxs Rys|Wyr Rys Rxs",        // SB with reads of one's own store
           "Rxa Rys|Wxs Wxs|Wys Rxs",        // WW-merge
           "Wxs Wyl|Uys Ryr|Wys Rxs",        // Z6.U
           "Wxr|Rxr Fs Ryr|Wyr Fs Rxr",      // RWC with fences
           "Wxr Wzl|Rza Fs Ryr|Wyr Fs Rxr",  // W+RWC
           "Wxr Fs Wyr|Wyr Fs Wxr",          // 2+2W with fences
           "Wxs Wys|Wys Rxs",                // R
           "Wxr Wyl|Uyr Uxr",                // a read-modify-write before a store that has run
           "Wxr Wxr|Wxr Uxr|Rxr Rxr",        // coherence
       })
    expect_rc11(interpreter, shape);
}

TEST(CppMemoryModel, RandomProgramsHaveExactlyTheOutcomesOfRc11) {
  const char* wanted = std::getenv("CONTEND_LITMUS_PROGRAMS");
  Interpreter interpreter;
  Random random(1);
  for (int i = 0; i < (wanted != nullptr ? std::stoi(wanted) : 300); ++i)
    expect_rc11(interpreter, draw_program(random, 4 + i % 4));
}

}  // namespace
}  // namespace contend::checking
