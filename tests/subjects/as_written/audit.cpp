#include <atomic>
#include <contend/subject.hpp>
// Each loses updates (load, then store), and each has an audit that would say so.
struct Base {
  std::atomic<long> lossy{0}, exact{0};
  void operation(contend::Client&) {
    lossy.store(lossy.load() + 1);
    exact.fetch_add(1);
  }
};
struct Proper : Base {
  void audit() const { contend::expect(lossy == exact, "lost"); }
};
struct ReturnsBool : Base {
  bool audit() const { return lossy == exact; }
};
class Private : public Base {
  void audit() const { contend::expect(lossy == exact, "lost"); }
};
struct TakesClient : Base {
  void audit(contend::Client&) const { contend::expect(lossy == exact, "lost"); }
};
CONTEND_SUBJECT(Proper, "proper");
CONTEND_SUBJECT(ReturnsBool, "returns-bool");
CONTEND_SUBJECT(Private, "private");
CONTEND_SUBJECT(TakesClient, "takes-client");
