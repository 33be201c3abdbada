// Passes numbers through a queue, and checks that each comes out once. A Queue has push(long) and pop(long&),
// which return false if it is full or empty.
#pragma once

#include <contend/subject.hpp>

enum class Ends { any, one_each };

template <class Queue, Ends ends = Ends::any>
struct Passing {
  struct alignas(128) Totals {
    long pushed = 0;
    long sum = 0;
  };

  Queue queue;
  Totals totals[256];

  void operation(contend::Client& me) {
    if (ends == Ends::one_each && me.index() > 1) return me.work(std::chrono::microseconds(1));
    Totals& own = totals[me.index() % 256];
    long value = (own.pushed % 1000 + 1) * 256 + me.index();
    if (ends == Ends::any ? me.random(2) == 0 : me.index() == 0) {
      if (!queue.push(value)) return;
      ++own.pushed;
      own.sum += value;
    } else if (queue.pop(value)) {
      own.sum -= value;
    }
  }

  void audit() {
    long sum = 0;
    for (const Totals& each : totals) sum += each.sum;
    for (long value = 0; queue.pop(value);) sum -= value;
    contend::expect(sum == 0, "a number was lost or came out twice");
  }
};
