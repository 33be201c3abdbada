// Stacks to switch between, for the machines that run all tasks on one thread.
//
// This uses Boost.Context's lowest layer, because its `fiber` class unwinds a stack to destroy it, and a
// deadlocked engine must be left as it is.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <span>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#endif

namespace contend {

class Fiber {
 public:
  // Stands for the thread's own stack.
  Fiber() = default;

  // The first switch to this fiber calls `entry`, which must end by switching away for good.
  void prepare(std::span<std::byte> stack, void (*entry)()) {
    entry_ = entry;
    context_ = boost::context::detail::make_fcontext(stack.data() + stack.size(), stack.size(), start);
#ifdef __SANITIZE_ADDRESS__
    __asan_unpoison_memory_region(stack.data(), stack.size());
    stack_bottom_ = stack.data();
    stack_size_ = stack.size();
#endif
  }

  // Called on the running fiber. Returns when another one switches back.
  void switch_to(Fiber& next) {
    next.previous_ = this;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&fake_stack_, next.stack_bottom_, next.stack_size_);
#endif
    arrive(boost::context::detail::jump_fcontext(next.context_, &next).fctx);
  }

 private:
  static void start(boost::context::detail::transfer_t transfer) {
    auto* self = static_cast<Fiber*>(transfer.data);
    self->arrive(transfer.fctx);
    self->entry_();
  }

  void arrive(boost::context::detail::fcontext_t from) {
    previous_->context_ = from;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fake_stack_, &previous_->stack_bottom_, &previous_->stack_size_);
#endif
  }

  boost::context::detail::fcontext_t context_ = nullptr;
  Fiber* previous_ = nullptr;
  void (*entry_)() = nullptr;
#ifdef __SANITIZE_ADDRESS__
  void* fake_stack_ = nullptr;
  const void* stack_bottom_ = nullptr;
  std::size_t stack_size_ = 0;
#endif
};

}  // namespace contend
