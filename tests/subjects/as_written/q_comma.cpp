#include <contend/subject.hpp>
#include <deque>
#include <mutex>
#include <thread>
#include "mpmc.hpp"
#ifndef CAP
#define CAP 1024
#endif
struct Locked {
  std::mutex m;
  std::deque<long> d;
  bool try_push(long v) {
    std::lock_guard g(m);
    if (d.size() >= CAP) return false;
    d.push_back(v);
    return true;
  }
  bool try_pop(long& v) {
    std::lock_guard g(m);
    if (d.empty()) return false;
    v = d.front();
    d.pop_front();
    return true;
  }
};
template <class Q>
struct PushPop {
  Q q;
  struct alignas(64) Sum {
    long in = 0, out = 0;
  } sums[1024];
  void operation(contend::Client& me) {
    me.work(std::chrono::nanoseconds(500));
    long v = 1 + me.random(1000), w;
    while (!q.try_push(v)) std::this_thread::yield();
    while (!q.try_pop(w)) std::this_thread::yield();
    sums[me.index()].in += v;
    sums[me.index()].out += w;
  }
  void audit() const {
    long d = 0;
    for (auto& s : sums) d += s.in - s.out;
    contend::expect(d == 0, "items lost");
  }
};
CONTEND_SUBJECT(PushPop<Locked>, "mutex");
CONTEND_SUBJECT(PushPop<Mpmc<long, CAP>>, "vyukov");
CONTEND_SUBJECT(PushPop<Mpmc<long, CAP, 8>>, "unpadded");
#ifdef BUG
CONTEND_SUBJECT(PushPop<Mpmc<long, CAP, 64, true>>, "buggy");
#endif
