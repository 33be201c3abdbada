// Races that a checker could miss, or could show without the user's line.
#include <contend/subject.hpp>
#include <cstring>
#include <vector>

struct Attribute {
  long total = 0;
  [[gnu::no_sanitize("thread")]] __attribute__((no_sanitize_thread)) void operation(contend::Client&) {
    ++total;
  }
};
CONTEND_SUBJECT(Attribute, "attribute");

struct Growing {
  std::vector<long> items;
  void operation(contend::Client& me) {
    items.insert(items.begin(), 3, me.index());  // the line that the trace must name
  }
};
CONTEND_SUBJECT(Growing, "library");

struct Text {
  char text[8];
  void operation(contend::Client&) { std::strcpy(text, "abc"); }
};
CONTEND_SUBJECT(Text, "strcpy");

// Nothing else in this file is written for one processor, so volatile is what C++ says.
struct Flag {
  volatile bool is_ready = false;
  void operation(contend::Client&) { is_ready = true; }
};
CONTEND_SUBJECT(Flag, "volatile");
