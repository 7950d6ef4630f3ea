#include "streamexecutor/platforms/host/HostInterop.h"

#include "Executor/Interop.h"
#include "Support/Errors.h"
#include "host/HostPlatform.h"

namespace streamexecutor::detail {

Expected<void *> exposeHostMemory(const MemoryRange &Range,
                                  std::size_t ElementBytes) {
  SE_TRY_ASSIGN(ExposedMemory Memory, exposeMemory(Range, ElementBytes));
  if (!isHostDevice(Memory.Owner))
    return invalidArgument("host::getPointer: the memory is on ",
                           Memory.Owner.getName(), ", not on the host");
  return static_cast<std::byte *>(Memory.HostPointer) + Memory.Offset;
}

} // namespace streamexecutor::detail
