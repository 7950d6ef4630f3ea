/// \file
/// A context's slots for failed checks, which CUDAChecks.h explains.

#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "cuda/CUDAContext.h"
#include "streamexecutor/device/detail/CheckRecords.h"

namespace streamexecutor::detail {

class CUDACheckTable;
struct CUDACheckPeriod;

/// One stream's use of the table. Under the table's lock.
struct CUDACheckUser {
  CUDACheckUser(CUDACheckTable &Table, CUstream Stream)
      : Table(Table), Stream(Stream) {}

  CUDACheckTable &Table;
  const CUstream Stream;
  std::vector<unsigned> Slots;
  std::uint64_t Epoch = 1;
  /// Failures of earlier epochs have been forgotten.
  std::uint64_t FirstEpoch = 1;
  /// Where a failure goes; null once the stream is closed.
  CUDACheckPeriod *Current = nullptr;
  /// Odd during a launch. Its end is counted without the lock.
  std::atomic<std::uint64_t> LaunchEdges = 0;
};

/// A stream's launches from one resume to the next. Under the table's lock.
struct CUDACheckPeriod {
  std::shared_ptr<CUDACheckUser> User;
  Error Failure;
  std::uint64_t FailedEpoch = 0;
};

/// Never destroyed. Thread-safe.
class CUDACheckTable {
public:
  static Expected<CUDACheckTable *> get(CUDAContext &Context);

  /// Points a module's variable at the slots.
  Error connect(CUdeviceptr Variable);
  std::uint32_t numberKernel(const std::string &Name);

  /// Ends the user's current period, if it has one.
  std::shared_ptr<CUDACheckPeriod>
  beginPeriod(std::shared_ptr<CUDACheckUser> User);
  /// Gives the epoch that it ends.
  std::uint64_t endEpoch(CUDACheckUser &User);
  Error launch(CUDACheckUser &User, std::uint32_t Kernel,
               absl::FunctionRef<Error(unsigned)> Launch);
  void close(CUDACheckUser &User);

  /// The period's first failure, if it is no later than `LastEpoch`.
  Error getFailure(CUDACheckPeriod &Period, std::uint64_t LastEpoch);
  /// Whether it is over, and had no failure.
  bool hasPassed(const CUDACheckPeriod &Period);

private:
  using Label = device::detail::CheckLabel;
  static constexpr unsigned SlotCount = device::detail::CheckSlotCount;

  struct Slot {
    CUDACheckUser *Holder = nullptr;
    /// What the device's copy will be once the holder's commands have run.
    /// `IsClaimed` says that it has to be cleared.
    Label Queued = {};
    std::uint64_t LastUse = 0;
  };

  explicit CUDACheckTable(CUDAContext &Context) : Context(Context) {}
  Error allocate();
  Error relabel(CUstream Stream, unsigned Index, const Label &Old,
                const Label &New);
  void reclaimIdleSlots();
  // These need the lock.
  Slot *chooseSlot(CUDACheckUser &User, std::uint32_t Kernel);
  void collect(CUDACheckUser &User);
  void releaseSlots(CUDACheckUser &User);

  CUDAContext &Context;
  CUstream OwnStream = nullptr;
  device::detail::CheckTables Tables = {};

  /// Keeps streams from closing while the driver is asked about them.
  std::mutex ReclaimLock;
  /// Never held across a call of the driver, so callbacks may take it.
  std::mutex Lock;
  std::array<Slot, SlotCount> Slots;
  unsigned FreeSlots = SlotCount;
  std::uint64_t Clock = 0;
  std::vector<std::string> KernelNames;
  std::map<std::string, std::uint32_t> KernelNumbers;
};

} // namespace streamexecutor::detail
