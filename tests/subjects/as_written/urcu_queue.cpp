// liburcu's wait-free concurrent queue, as Debian ships it. This macro makes its functions inline.
#ifndef FROM_LIBRARY
#define _LGPL_SOURCE
#endif
#include <urcu/wfcqueue.h>

#include <contend/subject.hpp>

// A queue with several consumers needs the lock that the blocking dequeue takes.
template <bool takes_lock>
struct Queue {
  struct Item {
    cds_wfcq_node node;
    long value;
  };

  cds_wfcq_head head;
  alignas(64) cds_wfcq_tail tail;

  Queue() { cds_wfcq_init(&head, &tail); }

  void operation(contend::Client& /*me*/) {
    auto* item = new Item{{}, 42};
    cds_wfcq_node_init(&item->node);
    cds_wfcq_enqueue(cds_wfcq_head_cast(&head), &tail, &item->node);
    item =
        reinterpret_cast<Item*>(takes_lock ? cds_wfcq_dequeue_blocking(&head, &tail)
                                           : __cds_wfcq_dequeue_blocking(cds_wfcq_head_cast(&head), &tail));
    contend::expect(item != nullptr && item->value == 42, "an item was lost");
    delete item;
  }
};
CONTEND_SUBJECT(Queue<true>, "wfcqueue");
#ifdef MISUSE
CONTEND_SUBJECT(Queue<false>, "without-lock");
#endif
