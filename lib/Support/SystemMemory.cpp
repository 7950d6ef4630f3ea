#include "Support/SystemMemory.h"

#include <algorithm>

#include <unistd.h>

#include "Support/Files.h"
#include "absl/strings/numbers.h"

namespace streamexecutor::detail {

std::size_t getUsableMemoryBytes() {
  auto Bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) *
               static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::size_t Limit = 0;
  if (Expected<std::string> Text = readFile("/sys/fs/cgroup/memory.max");
      Text && absl::SimpleAtoi(*Text, &Limit))
    Bytes = std::min(Bytes, Limit);
  return Bytes;
}

} // namespace streamexecutor::detail
