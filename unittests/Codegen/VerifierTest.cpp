/// \file
/// Each rule of the IR, broken in turn.

#include "Codegen/Compilation.h"
#include "TestSupport.h"

namespace streamexecutor::test {
namespace {

using namespace detail;
using namespace detail::ir;
using enum Opcode;
using enum Scalar;

constexpr ValueId Index = 0;
constexpr ValueId Floats = 1;
constexpr ValueId Flag = 2;
constexpr ValueId Counter = 3;

const CodeTarget Target{
    .GroupSize = 64, .MaxGroupSize = 64, .SubgroupSize = 32, .SharedBytes = 64};

/// A valid kernel that defines the four values above, then `More`.
Function makeKernel(const std::vector<Instruction> &More = {}) {
  Function Kernel{
      .Name = "sample",
      .GroupSize = 64,
      .Memories = {{.Element = F32, .IsReadOnly = true},
                   {.Element = F32, .SharedCount = 16}},
      .Body = {{.Code = LocalId, .Result = {I32}},
               {.Code = Load, .Result = {F32, 4}, .Operands = {Index}},
               {Compute, Primitive::Lt, {Bool}, {Index, Index}},
               {.Code = Declare, .Result = {I32}, .Operands = {Index}}}};
  Kernel.Body.insert(Kernel.Body.end(), More.begin(), More.end());
  return Kernel;
}

Instruction make(Opcode Code, Type Result = {},
                 absl::InlinedVector<ValueId, 3> Operands = {},
                 std::uint64_t Immediate = 0) {
  return {Code, Primitive::Add, Result, std::move(Operands), Immediate};
}

TEST(Verifier, AcceptsAValidKernel) { EXPECT_OK(verify(makeKernel(), Target)); }

TEST(Verifier, RejectsBadInstructions) {
  using P = Primitive;
  const std::pair<std::vector<Instruction>, const char *> Cases[] = {
      {{make(Constant, {I32, 0})}, "lane count"},
      {{make(Constant, {I32, 65})}, "lane count"},
      {{make(Constant, {U8}, {}, 256)}, "do not fit"},
      {{make(Word, {U64}, {}, 1)}, "no such word"},
      {{make(GroupId, {I64})}, "not an i32"},
      {{make(Compute, {I32}, {Index})}, "number of operands"},
      {{make(Compute, {I32}, {Index, 4})}, "not a visible value"},
      {{make(Compute, {I32}, {Index, 99})}, "not a visible value"},
      {{make(Compute, {I32}, {Index, Floats})}, "differ in type"},
      {{make(Compute, {I32}, {Index, Counter})}, "without get"},
      {{make(Compute, {U32}, {Index, Index})}, "wrong type"},
      {{make(Compute, {Bool}, {Flag, Flag})}, "does not take"},
      {{{Compute, P::Sqrt, {I32}, {Index}}}, "does not take"},
      {{{Compute, P::Xor, {F32, 4}, {Floats, Floats}}}, "does not take"},
      {{{Compute, P::Select, {F32, 4}, {Flag, Floats, Floats}}}, "each lane"},
      {{{Compute, P::RoundToBFloat, {F32, 4}, {Floats}}}, "target lacks"},
      {{make(Convert, {Bool}, {Index})}, "is Bool"},
      {{make(Convert, {I32}, {Floats})}, "other lanes"},
      {{make(Bitcast, {F64}, {Index})}, "width"},
      {{make(Pack, {I32, 3}, {Index, Index})}, "number of operands"},
      {{make(Pack, {F32, 4}, {Floats})}, "not one lane"},
      {{make(Extract, {F32, 2}, {Floats}, 3)}, "lane does not exist"},
      {{make(Extract, {I32}, {Floats})}, "wrong type"},
      {{make(Any, {Bool}, {Index})}, "not Bool"},
      {{make(AtomicAdd, {I32}, {Index, Index}, 1)}, "not one u32"},
      {{make(BreakIf, {}, {Flag})}, "no loop"},
      {{make(Load, {F32}, {Index}, 2)}, "no such memory"},
      {{make(Load, {F32}, {Flag})}, "the index"},
      {{make(Load, {I32}, {Index})}, "holds another type"},
      {{make(Load, {F32, 3}, {Index})}, "vector access"},
      {{make(Load, {F32, 8}, {Index})}, "vector access"},
      {{make(Store, {}, {Index, Floats}, 1)}, "vector access"},
      {{make(Store, {}, {Index, Floats})}, "read-only"},
      {{make(Get, {I32}, {Index})}, "not a variable"},
      {{make(Get, {I64}, {Counter})}, "variable has another type"},
      {{make(Set, {}, {Counter, Flag})}, "variable has another type"},
      {{make(Loop, {I64}, {Index, Index, Index}), make(End)}, "bounds"},
      {{make(If, {}, {Index}), make(End)}, "condition"},
      {{make(If, {}, {Flag})}, "has no end"},
      {{make(End)}, "no block is open"},
      {{make(Loop, {I32}, {Index, Index, Index}), make(End),
        make(Convert, {F32}, {4})},
       "not a visible value"},
      {{make(Barrier), make(Convert, {F32}, {4})}, "not a visible value"},
      {{make(Shuffle, {I32}, {Index}, 32)}, "outside the subgroup"},
      {{make(Shuffle, {F32}, {Index}, 1)}, "another type"}};
  for (const auto &[Instructions, Complaint] : Cases)
    EXPECT_THAT(verify(makeKernel(Instructions), Target),
                failsWith(absl::StatusCode::kInternal, Complaint));
}

TEST(Verifier, RejectsBadDeclarations) {
  const std::pair<void (*)(Function &), const char *> Cases[] = {
      {[](Function &F) { F.Name = "two words"; }, "identifier"},
      {[](Function &F) { F.GroupSize = 128; }, "groups of this size"},
      {[](Function &F) { F.WordCount = 0; }, "no argument word"},
      {[](Function &F) { F.Memories[1].Element = Bool; }, "holds Bool"},
      {[](Function &F) { F.Memories[0].OffsetWord = 1; }, "offset word"},
      {[](Function &F) { ++F.Memories[1].SharedCount; }, "shared memory"}};
  for (const auto &[Spoil, Complaint] : Cases) {
    Function Kernel = makeKernel();
    Spoil(Kernel);
    EXPECT_THAT(verify(Kernel, Target), failsWith(Complaint));
  }
}

TEST(Verifier, ShowsTheInstructionAndTheKernel) {
  EXPECT_THAT(verify(makeKernel({make(If, {}, {Flag}),
                                 make(Store, {}, {Index, Floats}), make(End)}),
                     Target),
              failsWith("in `store m0 %0, %1`, the memory is read-only", R"(
kernel sample: groups of 64, 1 words
  m0: f32[], offset in word 0, read-only
  m1: f32[16], shared
  %0 = local_id i32
  %1 = load f32x4 m0 %0
  %2 = lt bool %0, %0
  %3 = declare i32 %0
  if %2
    store m0 %0, %1
  end
)"));
}

} // namespace
} // namespace streamexecutor::test
