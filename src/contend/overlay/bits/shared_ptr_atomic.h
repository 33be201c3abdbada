// libstdc++'s std::atomic<std::shared_ptr> keeps a lock in one bit, and a load releases it with a relaxed
// fetch_sub. That is a race by the letter of C++, but not the user's, so the checker gets a proper release.
#pragma GCC system_header

#ifdef CONTEND_CHECKING
#include <bits/atomic_base.h>
#include <bits/shared_ptr.h>
#define fetch_sub(operand, order) \
  fetch_sub(operand, order == memory_order_seq_cst ? order : memory_order_acq_rel)
#endif

#include_next <bits/shared_ptr_atomic.h>
#undef fetch_sub
