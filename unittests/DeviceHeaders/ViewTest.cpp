#include <numeric>

#include "DeviceHeaderTest.h"

namespace streamexecutor::test {
namespace {

using Input = View<const float, 2>;
using Output = View<float, 2>;

/// Element (i, j) is `i * Columns + j`.
Array count(std::int64_t Rows, std::int64_t Columns) {
  std::vector<float> Values(Rows * Columns);
  std::iota(Values.begin(), Values.end(), 0.0F);
  return asArray(Values, {Rows, Columns});
}

TEST_P(DeviceHeaderTest, ViewsTakeAnyLayoutAndPendingArrays) {
  auto Add = load<Input, Input, Output>("add_views");
  for (auto [Rows, Columns] :
       {std::pair{1, 1}, {31, 257}, {3, 100003}, {0, 5}}) {
    Array Backwards = flip(transpose(count(Columns, Rows)), 1);
    Array Repeated = broadcastTo(count(1, Columns) * 2, {Rows, Columns});
    Array Whole = zeros({Rows, (2 * Columns) + 1});
    ASSERT_OK(stream().thenLaunch({32, 2}, {5, 3}, Add, Backwards, Repeated,
                                  Whole(Slice(), Slice(1, None, 2))));
    std::vector<float> Wanted(Whole.getSize());
    for (int I = 0; I < Rows; ++I)
      for (int J = 0; J < Columns; ++J)
        Wanted[(I * (2 * Columns + 1)) + (2 * J) + 1] =
            ((Columns - 1 - J) * Rows) + I + (2 * J);
    EXPECT_EQ(read<float>(Whole), Wanted);
  }
}

TEST_P(DeviceHeaderTest, FlatPositionsAreRowMajor) {
  auto Flatten =
      load<View<const int, 3>, View<const int, 0>, View<int, 1>>("flatten");
  Array Cube = permuteDims(
      asArray({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, {2, 3, 2}), {2, 0, 1});
  Array Out = ones({12}, DType::Int32);
  ASSERT_OK(stream().thenLaunch(5, 2, Flatten, Cube, asArray({7, 10})(1), Out));
  EXPECT_THAT(read<int>(Out), testing::ElementsAre(1, 21, 41, 61, 81, 101, 11,
                                                   31, 51, 71, 91, 111));
}

TEST_P(DeviceHeaderTest, WritingAViewSparesEarlierExpressions) {
  auto Add = load<Input, Input, Output>("add_views");
  Array A = count(1, 3);
  Array Earlier = A + 100;
  ASSERT_OK(stream().thenLaunch(32, 1, Add, A, A, A));
  EXPECT_THAT(read<float>(Earlier), testing::ElementsAre(100, 101, 102));
  EXPECT_THAT(read<float>(A), testing::ElementsAre(0, 2, 4));
}

TEST_P(DeviceHeaderTest, ViewsOrderOtherStreams) {
  auto Add = load<Input, Input, Output>("add_views");
  Array In = count(1, 3);
  Array Out = count(1, 3);
  // Compiles the kernels used below, which may wait for the whole device.
  In.assign(In * 2);
  ASSERT_OK(eval(Out + 1));
  Stream Other = valueOf(getDevice().createStream());
  Gate Held(Other);
  ASSERT_OK(Other.thenLaunch(32, 1, Add, In, In, Out));
  Array Later = Out + 1;
  ASSERT_OK(eval(Later));
  In.assign(In * 2);
  Held.open();
  EXPECT_THAT(read<float>(Later), testing::ElementsAre(1, 5, 9));
}

TEST_P(DeviceHeaderTest, ViewsRefuseWrongArrays) {
  auto Add = load<Input, Input, Output>("add_views");
  Array Good = count(2, 3);
  auto Try = [&](const Array &In, const Array &Out) {
    return stream().thenLaunch(32, 1, Add, Good, In, Out).takeError();
  };
  EXPECT_THAT(Try(astype(Good, DType::Int32), Good),
              failsWith("argument 2", "int32", "float32"));
  EXPECT_THAT(Try(Good, Good(0)),
              failsWith("argument 3", "(3,)", "rank 1", "rank 2"));
  EXPECT_THAT(Try(Good, broadcastTo(Good(0), {2, 3})), failsWith("read-only"));
  EXPECT_THAT(Try(reshape(Good, {4, 4}), Good), failsWith("reshape"));
  EXPECT_THAT(read<float>(Good), testing::ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(ViewParameter, ServesAHostFunction) {
  Device Host = getDevice("host");
  MultiKernelLoaderSpec Spec;
  Spec.addHostFunction("mark", [](const void *const *Arguments) {
    const auto &Out = *static_cast<const Output *>(Arguments[0]);
    Out(0, 1) = Out.contains(2, 1) && !Out.contains(0, -1) ? -1 : -2;
  });
  Stream S = valueOf(Host.createStream());
  StreamScope Scope(S);
  Array A = count(2, 3);
  auto Mark = valueOf(Host.createKernel<Kernel<Output>>(Spec));
  ASSERT_OK(S.thenLaunch(1, 1, Mark, transpose(A)));
  EXPECT_THAT(valueOf(A.toVector<float>()),
              testing::ElementsAre(0, 1, 2, -1, 4, 5));
}

TEST(ViewParameter, IsAnErrorOnOpenCL) {
  SE_REQUIRE_PLATFORM("OpenCL");
  Device D = getDevice("OpenCL");
  MultiKernelLoaderSpec Spec;
  Spec.addOpenCLTextInMemory("k", "typedef struct { long Words[5]; } View;"
                                  "__kernel void k(View V) {}");
  Stream S = valueOf(D.createStream());
  StreamScope Scope(S);
  auto K = valueOf(D.createKernel<Kernel<Output>>(Spec));
  EXPECT_THAT(S.thenLaunch(1, 1, K, count(2, 3)).takeError(),
              failsWith("View", "OpenCL", "GlobalDeviceMemory"));
}

} // namespace
} // namespace streamexecutor::test
