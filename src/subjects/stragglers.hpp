// Ends a run in which some clients are blocked inside an operation.
//
// An operation may rightly block until another client does one more, as a consumer's does. Nothing says which
// client can help, so those that have stopped try in turn, one at a time and only while nothing else moves:
//
//  - A client whose extra operations free somebody goes on at once.
//  - One whose operations change nothing gets a small penalty, and makes twice as many in its next turn.
//  - One that is itself still inside an operation when another's turn begins gets a large penalty.
//
// The client with the lowest penalty is next. So each consumer blocks once at most before the producer is
// found, and none blocks again while the producer succeeds.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>

#include "support/duration.hpp"

namespace contend::subjects {

class Stragglers {
 public:
  // What a client can do on its machine.
  struct Helper {
    int index;
    std::function<Duration()> now;
    std::function<void(Duration)> sleep;
    std::function<void()> operate;
  };

  explicit Stragglers(int clients) : inside_(clients) {}

  // Each client calls this after its last counted operation. It returns once nobody is inside an operation.
  void help(const Helper& me);

 private:
  bool await_turn(const Helper& me, int penalty);
  bool enter();
  void leave(const Helper& me);

  std::atomic<int> inside_;  // the clients that are inside an operation
  std::atomic<int> turns_{0};
  std::atomic<Duration> last_move_{};  // when a client last left an operation or got a turn

  std::mutex mutex_;                       // never held across a sleep, so simulated clients may take it too
  std::set<std::pair<int, int>> waiting_;  // the penalty and index of each client that awaits a turn
};

}  // namespace contend::subjects
