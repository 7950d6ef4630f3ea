#include "cuda/CUDACheckTable.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "Support/Errors.h"
#include "absl/cleanup/cleanup.h"

namespace streamexecutor::detail {
namespace {

using device::detail::CheckReport;

/// The device writes it last.
std::uint64_t readEpoch(CheckReport &Report) {
  return std::atomic_ref(Report.Epoch).load(std::memory_order_acquire);
}

template <std::size_t Size> std::string_view read(const char (&Text)[Size]) {
  return {Text, strnlen(Text, Size)};
}

std::string format(const unsigned (&At)[3]) {
  return concat("(", At[0], ", ", At[1], ", ", At[2], ")");
}

} // namespace

Expected<CUDACheckTable *> CUDACheckTable::get(CUDAContext &Context) {
  static std::mutex TablesLock;
  static auto &Known =
      *new std::map<CUDAContext *, std::unique_ptr<CUDACheckTable>>;
  std::lock_guard Guard(TablesLock);
  std::unique_ptr<CUDACheckTable> &Table = Known[&Context];
  if (!Table)
    Table.reset(new CUDACheckTable(Context));
  SE_TRY(Table->allocate());
  return Table.get();
}

/// After a failure, another call does what is left.
Error CUDACheckTable::allocate() {
  constexpr const char *Action = "make room for the reports of checks";
  if (!OwnStream)
    SE_TRY(Context.call(Action, &CUDADriver::StreamCreateWithPriority,
                        &OwnStream, unsigned{CU_STREAM_NON_BLOCKING}, 0));
  if (!Tables.Labels) {
    CUdeviceptr Labels = 0;
    SE_TRY(Context.call(Action, &CUDADriver::MemAlloc, &Labels,
                        SlotCount * sizeof(Label)));
    Tables.Labels = static_cast<Label *>(fromCUDAAddress(Labels));
  }
  if (Tables.Reports)
    return Error::success();
  SE_TRY(Context.call(Action, &CUDADriver::MemsetD8Async,
                      toCUDAAddress(Tables.Labels), std::uint8_t{0},
                      SlotCount * sizeof(Label), OwnStream));
  void *Reports = nullptr;
  SE_TRY(Context.call(Action, &CUDADriver::MemHostAlloc, &Reports,
                      SlotCount * sizeof(CheckReport),
                      unsigned{CU_MEMHOSTALLOC_DEVICEMAP}));
  std::memset(Reports, 0, SlotCount * sizeof(CheckReport));
  Tables.Reports = static_cast<CheckReport *>(Reports);
  return Error::success();
}

Error CUDACheckTable::connect(CUdeviceptr Variable) {
  constexpr const char *Action = "prepare a module's checks";
  SE_TRY(Context.call(Action, &CUDADriver::MemcpyAsync, Variable,
                      toCUDAAddress(&Tables), sizeof(Tables), OwnStream));
  return Context.call(Action, &CUDADriver::StreamSynchronize, OwnStream);
}

std::uint32_t CUDACheckTable::numberKernel(const std::string &Name) {
  std::lock_guard Guard(Lock);
  auto [Entry, IsNew] = KernelNumbers.try_emplace(Name, KernelNames.size());
  if (IsNew)
    KernelNames.push_back(Name);
  return Entry->second;
}

std::shared_ptr<CUDACheckPeriod>
CUDACheckTable::beginPeriod(std::shared_ptr<CUDACheckUser> User) {
  auto Period = std::make_shared<CUDACheckPeriod>();
  std::lock_guard Guard(Lock);
  collect(*User);
  User->FirstEpoch = ++User->Epoch;
  User->Current = Period.get();
  for (unsigned Index : User->Slots)
    Slots[Index].Queued.IsClaimed = 1;
  Period->User = std::move(User);
  return Period;
}

std::uint64_t CUDACheckTable::endEpoch(CUDACheckUser &User) {
  std::lock_guard Guard(Lock);
  return User.Epoch++;
}

CUDACheckTable::Slot *CUDACheckTable::chooseSlot(CUDACheckUser &User,
                                                 std::uint32_t Kernel) {
  constexpr std::size_t MostForOneStream = 16;
  Slot *Oldest = nullptr;
  for (unsigned Index : User.Slots) {
    if (Slots[Index].Queued.Kernel == Kernel)
      return &Slots[Index];
    if (!Oldest || Slots[Index].LastUse < Oldest->LastUse)
      Oldest = &Slots[Index];
  }
  // Half of the slots are kept for streams that have none.
  if (FreeSlots <= (Oldest ? SlotCount / 2 : 0) ||
      User.Slots.size() == MostForOneStream)
    return Oldest;
  Slot *Free = &*std::ranges::find(Slots, nullptr, &Slot::Holder);
  Free->Holder = &User;
  Free->Queued.IsClaimed = 1;
  User.Slots.push_back(Free - Slots.data());
  Tables.Reports[User.Slots.back()].Epoch = 0;
  --FreeSlots;
  return Free;
}

Error CUDACheckTable::launch(CUDACheckUser &User, std::uint32_t Kernel,
                             absl::FunctionRef<Error(unsigned)> Launch) {
  ++User.LaunchEdges;
  const absl::Cleanup Ender = [&] { ++User.LaunchEdges; };
  std::unique_lock Guard(Lock);
  Slot *Chosen = chooseSlot(User, Kernel);
  if (!Chosen) {
    Guard.unlock();
    reclaimIdleSlots();
    Guard.lock();
    Chosen = chooseSlot(User, Kernel);
  }
  if (!Chosen)
    return outOfMemory("too many streams are busy with kernels that have "
                       "checks; wait for one of them and launch again");
  Label New = {0, Kernel, User.Epoch};
  Label Old = std::exchange(Chosen->Queued, New);
  Chosen->LastUse = ++Clock;
  Guard.unlock();

  auto Index = static_cast<unsigned>(Chosen - Slots.data());
  if (Error Failure = relabel(User.Stream, Index, Old, New)) {
    Guard.lock();
    Chosen->Queued = {Old.IsClaimed | Chosen->Queued.IsClaimed, ~0U, ~0ULL};
    return Failure;
  }
  return Launch(device::detail::getCheckTag(Index));
}

Error CUDACheckTable::relabel(CUstream Stream, unsigned Index, const Label &Old,
                              const Label &New) {
  using Words = std::array<unsigned, sizeof(Label) / sizeof(unsigned)>;
  auto From = std::bit_cast<Words>(Old);
  auto To = std::bit_cast<Words>(New);
  for (std::size_t I = 0; I < To.size(); ++I)
    if (From[I] != To[I])
      SE_TRY(Context.call("label a launch", &CUDADriver::MemsetD32Async,
                          toCUDAAddress(Tables.Labels + Index) +
                              (I * sizeof(unsigned)),
                          To[I], std::size_t{1}, Stream));
  return Error::success();
}

void CUDACheckTable::reclaimIdleSlots() {
  std::lock_guard Reclaiming(ReclaimLock);
  std::unique_lock Guard(Lock);
  for (const Slot &Each : Slots) {
    CUDACheckUser *Holder = Each.Holder;
    std::uint64_t Edges = Holder ? Holder->LaunchEdges.load() : 1;
    if (Edges % 2)
      continue;
    Guard.unlock();
    CUresult Result = Context.invoke(&CUDADriver::StreamQuery, Holder->Stream);
    Guard.lock();
    if (Result == CUDA_SUCCESS && Holder->LaunchEdges == Edges)
      releaseSlots(*Holder);
  }
}

void CUDACheckTable::releaseSlots(CUDACheckUser &User) {
  collect(User);
  for (unsigned Index : std::exchange(User.Slots, {})) {
    Slots[Index].Holder = nullptr;
    ++FreeSlots;
  }
}

void CUDACheckTable::close(CUDACheckUser &User) {
  std::scoped_lock Guard(ReclaimLock, Lock);
  releaseSlots(User);
  User.Current = nullptr;
}

/// A report of the current period is complete, and stays until the next one.
void CUDACheckTable::collect(CUDACheckUser &User) {
  if (!User.Current || User.Current->Failure)
    return;
  const CheckReport *First = nullptr;
  // Twice, since an earlier report may arrive during the first pass.
  for (int Pass = 0; Pass < (First ? 2 : 1); ++Pass)
    for (unsigned Index : User.Slots) {
      CheckReport &Report = Tables.Reports[Index];
      if (readEpoch(Report) >= User.FirstEpoch &&
          (!First || Report.LaunchNumber < First->LaunchNumber))
        First = &Report;
    }
  if (!First)
    return;
  User.Current->FailedEpoch = First->Epoch;
  User.Current->Failure = badState(
      read(First->File), ":", First->Line, ": a check failed in kernel '",
      First->Kernel < KernelNames.size() ? KernelNames[First->Kernel] : "?",
      "', block ", format(First->Block), ", thread ", format(First->Thread),
      ": ", read(First->Message));
}

Error CUDACheckTable::getFailure(CUDACheckPeriod &Period,
                                 std::uint64_t LastEpoch) {
  std::lock_guard Guard(Lock);
  collect(*Period.User);
  return Period.FailedEpoch <= LastEpoch ? Period.Failure : Error::success();
}

bool CUDACheckTable::hasPassed(const CUDACheckPeriod &Period) {
  std::lock_guard Guard(Lock);
  return Period.User->Current != &Period && !Period.Failure;
}

} // namespace streamexecutor::detail
