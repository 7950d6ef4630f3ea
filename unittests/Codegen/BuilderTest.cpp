/// \file
/// What the builder leaves out, and what it must keep.

#include "Codegen/Builder.h"

#include "Codegen/Compilation.h"
#include "TestSupport.h"

namespace streamexecutor::test {
namespace {

using namespace detail::ir;

bool isSame(Value A, Value B) { return A.getId() == B.getId(); }

class Building : public testing::Test {
protected:
  const detail::CodeTarget Target{.MaxGroupSize = 64};
  Builder B{Target, 64};
  Value I = B.localId();
  Value X = convert(I, Scalar::F32);
};

TEST_F(Building, DropsIntegerIdentities) {
  for (Value Same : {I + 0, 0 + I, I - 0, I * 1, 1 * I, I << 0, I >> 0})
    EXPECT_TRUE(isSame(Same, I));
  for (Value Zero : {I * 0, 0 * I, I & 0, 0 << I})
    EXPECT_TRUE(isSame(Zero, B.constant(Scalar::I32, 0)));
  EXPECT_FALSE(isSame(0 - I, I));
}

TEST_F(Building, KeepsWhatSignedZerosAndNaNsWouldNotice) {
  EXPECT_FALSE(isSame(X + 0, X));
  EXPECT_FALSE(isSame(X * 0, B.constant(Scalar::F32, 0)));
}

TEST_F(Building, MakesEqualInstructionsOnce) {
  EXPECT_TRUE(isSame(sqrt(X + 1), sqrt(X + 1)));
  EXPECT_FALSE(isSame(X - 1, 1 - X));
}

TEST_F(Building, ReusesNothingFromAClosedBlock) {
  Value Outer = X + 1;
  Value Inner;
  B.when(I < 3, [&] {
    EXPECT_TRUE(isSame(X + 1, Outer));
    Inner = X + 2;
  });
  EXPECT_TRUE(isSame(X + 1, Outer));
  EXPECT_FALSE(isSame(X + 2, Inner));
}

TEST_F(Building, MergesLoadsOnlyOfMemoryThatCannotChange) {
  auto IsMerged = [&](const Memory &Description) {
    MemoryId From = B.addMemory(Description);
    return isSame(B.load(From, I), B.load(From, I));
  };
  EXPECT_TRUE(IsMerged({.IsReadOnly = true}));
  EXPECT_FALSE(IsMerged({.IsReadOnly = true, .MayAlias = true}));
  EXPECT_FALSE(IsMerged({}));
}

TEST_F(Building, RepeatsASingleLaneAndSeesThroughPacks) {
  const Value Lanes[] = {X, -X, X + 1};
  Value Packed = B.pack(Lanes);
  EXPECT_EQ((Packed * X).getType(), (Type{Scalar::F32, 3}));
  EXPECT_TRUE(isSame(B.extract(Packed, 1), -X));
  EXPECT_TRUE(isSame(B.extract(B.splat(X, 8), 2, 4), B.splat(X, 4)));
}

TEST_F(Building, ReversingAllLanesIsNoIdentity) {
  Value Loaded = B.load(B.addMemory({}), I, 4);
  EXPECT_TRUE(isSame(B.extract(Loaded, 0, 4), Loaded));
  EXPECT_FALSE(isSame(B.extract(Loaded, 3, 4, -1), Loaded));
}

TEST_F(Building, DropsWhatNothingUses) {
  sqrt(X * X);
  B.store(B.addMemory({.Element = Scalar::F32}), I, -X);
  Function Kernel = B.finish("negate");
  EXPECT_OK(detail::verify(Kernel, Target));
  EXPECT_EQ(Kernel.Body.size(), 4);
}

TEST_F(Building, GroupsOfOneNeedNoBarrier) {
  Builder Single(Target, 1);
  Single.barrier();
  EXPECT_THAT(Single.finish("single").Body, testing::IsEmpty());
  B.barrier();
  EXPECT_EQ(B.finish("several").Body.size(), 1);
}

} // namespace
} // namespace streamexecutor::test
