// The defaults of the `pin` interface.
#include "engine/pin/pin.hpp"

namespace contend::ON_MACHINE {

bool PinVariant::drop_pin(Backend& me, void* header) {
  unpin(me, header);
  return true;
}

void PinVariant::unpin(Backend& /*me*/, void* /*header*/) {
  machine::fail("a pin variant must define drop_pin or unpin");
}

SeenHeader PinVariant::load(Backend& me, void* header) {
  const BufferState state = lock(me, header);
  unlock(header, state);
  return {state};
}

bool PinVariant::compare_exchange(Backend& me, void* header, SeenHeader& seen, BufferState wanted) {
  const BufferState state = lock(me, header);
  const bool unchanged = state.bits == seen.state.bits;
  unlock(header, unchanged ? wanted : state);
  seen.state = state;
  return unchanged;
}

}  // namespace contend::ON_MACHINE
