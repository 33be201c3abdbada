// A correct counter that lives in a mapped page, as shared-memory structures do.
#include <sys/mman.h>

#include <atomic>
#include <contend/subject.hpp>

struct Test {
  std::atomic<long>* count =
      new (mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
          std::atomic<long>(0);
  long calls[4] = {};
  void operation(contend::Client& me) {
    count->fetch_add(1);
    ++calls[me.index()];
  }
  void audit() const {
    contend::expect(*count == calls[0] + calls[1] + calls[2] + calls[3], "the count is wrong");
  }
};
CONTEND_SUBJECT(Test, "mapped-counter");
