// Lock-free queues from Debian's packages, unchanged.
#include <atomic_queue/atomic_queue.h>
#include <readerwriterqueue/readerwriterqueue.h>

#include <boost/lockfree/queue.hpp>
#include <boost/lockfree/spsc_queue.hpp>
#include <boost/lockfree/stack.hpp>
#include <xenium/vyukov_bounded_queue.hpp>

#include "queues.hpp"

template <class Container>
struct Boost {
  Container container{4};

  bool push(long value) { return container.push(value); }
  bool pop(long& value) { return container.pop(value); }
};
using BoostSpsc = Passing<Boost<boost::lockfree::spsc_queue<long>>, Ends::one_each>;
CONTEND_SUBJECT(BoostSpsc, "boost-spsc");
CONTEND_SUBJECT(Passing<Boost<boost::lockfree::queue<long>>>, "boost-queue");
CONTEND_SUBJECT(Passing<Boost<boost::lockfree::stack<long>>>, "boost-stack");

struct ReaderWriter {
  moodycamel::ReaderWriterQueue<long> queue{1};

  bool push(long value) { return queue.size_approx() < 100 && queue.enqueue(value); }
  bool pop(long& value) { return queue.try_dequeue(value); }
};
using ReaderWriterSpsc = Passing<ReaderWriter, Ends::one_each>;
CONTEND_SUBJECT(ReaderWriterSpsc, "readerwriterqueue");

template <class Container>
struct Bounded : Container {
  using Container::Container;

  bool push(long value) { return this->try_push(value); }
  bool pop(long& value) { return this->try_pop(value); }
};
using AtomicQueue = Bounded<atomic_queue::AtomicQueue2<long, 2, false>>;
CONTEND_SUBJECT(Passing<AtomicQueue>, "atomic-queue");

struct Vyukov : Bounded<xenium::vyukov_bounded_queue<long>> {
  Vyukov() : Bounded(2) {}
};
CONTEND_SUBJECT(Passing<Vyukov>, "xenium-vyukov");
