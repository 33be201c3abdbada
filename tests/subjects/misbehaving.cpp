// Subjects that would end contend's process, spoil its output, or hang it.
#include <err.h>
#include <unistd.h>

#include <atomic>
#include <contend/subject.hpp>
#include <cstdio>
#include <cstdlib>
#include <iostream>

namespace {

void run_on() {
  for (;;) asm volatile("");
}

template <void (*kMistake)()>
struct Later {
  std::atomic<long> count{0};
  void operation(contend::Client&) {
    if (++count == 20) kMistake();
  }
};

void nothing() {}

template <void (*kMistake)()>
struct Built : Later<nothing> {
  Built() { kMistake(); }
};

template <void (*kMistake)()>
struct Audited : Later<nothing> {
  void audit() const { kMistake(); }
};

void exits() { std::exit(0); }
void exits_at_once() { _exit(0); }
void exits_in_a_library() { errx(0, "giving up"); }
void changes_folder() { [[maybe_unused]] const int status = chdir("data"); }

void prints() {
  std::printf("by printf %d\n", 1);
  std::cout << "by cout\n";
  contend::expect(write(STDOUT_FILENO, "by write\n", 9) == 9, "it could not write");
}

struct Chatty {
  Chatty() { std::puts("a global variable is built"); }
  ~Chatty() { std::puts("a global variable is destroyed"); }
} chatty;

}  // namespace

CONTEND_SUBJECT(Later<exits>, "exits");
CONTEND_SUBJECT(Later<exits_at_once>, "exits-at-once");
CONTEND_SUBJECT(Later<exits_in_a_library>, "exits-in-a-library");
CONTEND_SUBJECT(Built<exits>, "exits-when-built");
CONTEND_SUBJECT(Audited<exits>, "exits-when-audited");
CONTEND_SUBJECT(Built<changes_folder>, "changes-folder");
CONTEND_SUBJECT(Later<prints>, "prints");
CONTEND_SUBJECT(Built<prints>, "prints-when-built");
CONTEND_SUBJECT(Later<run_on>, "loops");
CONTEND_SUBJECT(Built<run_on>, "loops-when-built");
CONTEND_SUBJECT(Audited<run_on>, "loops-when-audited");
