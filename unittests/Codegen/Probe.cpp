#include "Probe.h"

#include <algorithm>
#include <cstring>

#include "Codegen/Compilation.h"
#include "Codegen/Dump.h"
#include "Executor/Access.h"
#include "Executor/Interop.h"

namespace streamexecutor::test {

using namespace detail;
using namespace detail::ir;

Probe::Probe(const CodeTarget &Target)
    : B(Target, std::min(Target.MaxGroupSize, 128)),
      Row(B.groupId() * B.getGroupSize() + B.localId()),
      Inputs(view({.Element = Scalar::U64, .IsReadOnly = true}, 0)),
      Results(view({.Element = Scalar::U64}, 0)) {}

Value Probe::makeWord(Bits Content) {
  Words.push_back(Content);
  return B.word(Words.size() - 1);
}

std::size_t Probe::append(const std::string &Bytes) {
  std::size_t Offset = (Buffer.size() + 15) / 16 * 16;
  Buffer.resize(Offset);
  Buffer += Bytes;
  return Offset;
}

MemoryId Probe::view(Memory Description, std::size_t Offset) {
  Description.OffsetWord = Words.size();
  Words.push_back(Offset);
  return B.addMemory(Description);
}

Value Probe::makeInput(Type Of, const std::function<Bits(std::size_t)> &Get) {
  std::vector<Bits> Items(Rows * Of.Lanes);
  for (std::size_t I = 0; I < Items.size(); ++I)
    Items[I] = Get(I);
  std::size_t Start =
      append({reinterpret_cast<char *>(Items.data()), Items.size() * 8}) / 8;
  std::vector<Value> Lanes;
  for (int Lane = 0; Lane < Of.Lanes; ++Lane)
    Lanes.push_back(B.load(Inputs, Row * Of.Lanes + (Start + Lane)));
  Value Wide = B.pack(Lanes);
  if (Of.Element == Scalar::Bool)
    return Wide != 0;
  return bitcast(convert(Wide, toUnsigned(Of.Element)), Of.Element);
}

void Probe::expect(std::string Label, Value V,
                   const std::function<Outcome(std::size_t)> &Get,
                   unsigned Ulps) {
  auto [Of, Lanes] = V.getType();
  std::size_t Start = append(std::string(Rows * Lanes * 8, '\xA5')) / 8;
  Check &Added = Checks.emplace_back(
      Check{std::move(Label) + " giving " + format(V.getType()),
            Of,
            Ulps,
            Start,
            {}});
  for (std::size_t I = 0; I < Rows * Lanes; ++I)
    Added.Wanted.push_back(Get(I));

  Value Wide =
      convert(Of == Scalar::Bool ? V : bitcast(V, toUnsigned(Of)), Scalar::U64);
  if (B.getGroupSize() == 1)
    return B.store(Results, Row * Lanes + Start, Wide);
  for (int Lane = 0; Lane < Lanes; ++Lane)
    B.store(Results, Row * Lanes + (Start + Lane), B.extract(Wide, Lane));
}

void Probe::run(const Device &On, KernelCompiler &Compiler) {
  Function Code = finish();
  auto Compiled = valueOf(compileKernel(Access::getState(On), Code, Compiler));
  auto Memory = valueOf(On.allocateDeviceMemory<char>(Buffer.size()));
  ASSERT_OK(On.synchronousCopyH2D(Buffer, Memory));
  std::vector<LaunchArgument> Arguments(Compiled->Signature.size() - 1,
                                        {nullptr, getRange(Memory)});
  Arguments.push_back({Words.data(), {}});
  std::vector<KernelArgument> Resolved(Arguments.size());
  Stream Queue = valueOf(On.createStream());
  ASSERT_OK(Compiled->launch(*Access::getState(Queue), Code.GroupSize,
                             Rows / Code.GroupSize, Arguments.data(),
                             Resolved.data()));
  ASSERT_OK(On.synchronousCopyD2H(Memory, Buffer));

  for (const Check &Each : Checks) {
    EXPECT_TRUE(std::ranges::any_of(Each.Wanted, &Outcome::has_value))
        << Each.Label << " is never defined";
    for (std::size_t I = 0; I < Each.Wanted.size(); ++I) {
      Bits Found = 0;
      std::memcpy(&Found, &Buffer[(Each.Start + I) * 8], sizeof(Found));
      const Outcome &Wanted = Each.Wanted[I];
      if (!Wanted || isClose(Each.Of, Found, *Wanted, Each.Ulps))
        continue;
      ADD_FAILURE() << Each.Label << ", item " << I << ": found "
                    << toReal(Each.Of, Found) << ", not "
                    << toReal(Each.Of, *Wanted) << std::hex << " (bits "
                    << Found << " and " << *Wanted << ")";
      break;
    }
  }
}

Error checkCompiler(const Device &On) {
  KernelCompiler *Compiler = getPlatformDevice(On).getCompiler();
  return Compiler ? Compiler->getIdentity().takeError()
                  : make_error("this build leaves out the device's compiler");
}

bool requireCompiler(std::string_view PlatformName, std::size_t Index) {
  Error Failure = checkCompiler(getDevice(PlatformName, Index));
  if (Failure)
    skipUnlessRequired(PlatformName, Failure.getMessage());
  return !Failure;
}

void CompilerTest::SetUp() {
  DeviceTest::SetUp();
  if (hasDevice())
    requireCompiler(GetParam().PlatformName, GetParam().Index.value_or(0));
}

KernelCompiler &CompilerTest::compiler() const {
  return *getPlatformDevice(device()).getCompiler();
}

} // namespace streamexecutor::test
