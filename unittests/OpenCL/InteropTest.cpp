#include "streamexecutor/platforms/opencl/OpenCLInterop.h"

#include "OpenCLTest.h"

namespace streamexecutor::test {
namespace {

using detail::OpenCLOwner;
using detail::queryValue;
using testing::ElementsAre;

SE_TEST_ON_EVERY_OPENCL_DEVICE(OpenCLInterop);

OpenCLOwner<cl_command_queue> createQueue(cl_context Context, const Device &D,
                                          cl_command_queue_properties Flags) {
  return OpenCLOwner<cl_command_queue>(cl().CreateCommandQueue(
      Context, valueOf(opencl::getNativeDevice(D)), Flags, nullptr));
}

OpenCLOwner<cl_mem> createBuffer(cl_context Context, std::vector<int> Values) {
  return OpenCLOwner<cl_mem>(cl().CreateBuffer(Context, CL_MEM_COPY_HOST_PTR,
                                               Values.size() * sizeof(int),
                                               Values.data(), nullptr));
}

TEST_P(OpenCLInterop, NativeHandlesNameTheSameObjects) {
  cl_device_id Id = valueOf(opencl::getNativeDevice(device()));
  EXPECT_EQ(detail::queryText(cl().GetDeviceInfo, Id, CL_DEVICE_NAME),
            device().getName());

  auto K = valueOf(compile<>("__kernel void k(void) {}"));
  EXPECT_EQ(queryValue<cl_context>(cl().GetKernelInfo,
                                   valueOf(opencl::getNativeKernel(K)),
                                   CL_KERNEL_CONTEXT),
            valueOf(opencl::getNativeContext(device())));

  Event E = valueOf(device().createEvent());
  EXPECT_THAT(opencl::getNativeEvent(E), failsWith("records"));
  Stream S = makeStream();
  S.thenCallback([] {}).thenRecord(E);
  cl_event Native = valueOf(opencl::getNativeEvent(E));
  EXPECT_EQ(queryValue<cl_command_queue>(cl().GetEventInfo, Native,
                                         CL_EVENT_COMMAND_QUEUE),
            valueOf(opencl::getNativeQueue(S)));
}

TEST_P(OpenCLInterop, NativeCommandsTakeTheirPlaceInAStream) {
  Ints X = upload({0, 0, 0, 0});
  auto [Buffer, Offset] =
      valueOf(opencl::getNativeBuffer(X.asSlice().slice(1)));
  Stream S = makeStream();
  S.thenCallback([&] { EXPECT_OK(opencl::getNativeQueue(S)); }).thenFill(X, 1);
  const int Two = 2;
  ASSERT_EQ(cl().EnqueueFillBuffer(valueOf(opencl::getNativeQueue(S)), Buffer,
                                   &Two, sizeof(int), Offset, 3 * sizeof(int),
                                   0, nullptr, nullptr),
            CL_SUCCESS);
  S.thenFill(X.asSlice().slice(3), 3);
  EXPECT_THAT(download(X), ElementsAre(1, 2, 2, 3));
}

TEST_P(OpenCLInterop, AdoptedQueuesAndBuffersOutliveTheCallersReferences) {
  cl_context Context = valueOf(opencl::getNativeContext(device()));
  Stream S = valueOf(opencl::adoptQueue(
      device(), createQueue(Context, device(), /*Flags=*/0).get()));
  Ints X = valueOf(opencl::adoptBuffer<int>(
      device(), createBuffer(Context, {1, 2, 3, 4}).get(), 3));
  Event E = valueOf(device().createEvent());
  ASSERT_OK(
      S.thenFill(X.asSlice().slice(2), 9).thenRecord(E).blockHostUntilDone());
  EXPECT_THAT(download(X), ElementsAre(1, 2, 9));
  EXPECT_THAT(E.getMillisecondsSince(E),
              failsWith("CL_QUEUE_PROFILING_ENABLE"));
}

TEST_P(OpenCLInterop, SlicesOfAnAdoptedSubBufferReachKernels) {
  std::size_t Bytes = device().getDescription().SliceAlignmentBytes;
  std::size_t Step = Bytes / sizeof(int);
  std::vector<int> Values(3 * Step);
  auto Parent =
      createBuffer(valueOf(opencl::getNativeContext(device())), Values);
  cl_buffer_region Region = {Bytes, 2 * Bytes};
  OpenCLOwner<cl_mem> Child(cl().CreateSubBuffer(
      Parent.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &Region, nullptr));
  Ints X = valueOf(opencl::adoptBuffer<int>(device(), Child.get(), 2 * Step));
  auto K =
      valueOf(compile<Ints>("__kernel void k(__global int *X) { *X = 5; }"));
  ASSERT_OK(makeStream()
                .thenLaunch(1, 1, K, X.asSlice().slice(Step))
                .blockHostUntilDone());
  Values[2 * Step] = 5;
  EXPECT_EQ(download(valueOf(
                opencl::adoptBuffer<int>(device(), Parent.get(), 3 * Step))),
            Values);
}

TEST_P(OpenCLInterop, UnfitQueuesAndBuffersAreRefused) {
  cl_context Ours = valueOf(opencl::getNativeContext(device()));
  cl_device_id Id = valueOf(opencl::getNativeDevice(device()));
  OpenCLOwner<cl_context> Foreign(
      cl().CreateContext(nullptr, 1, &Id, nullptr, nullptr, nullptr));
  ASSERT_TRUE(Foreign);

  auto Adopt = [&](cl_context Context, cl_command_queue_properties Flags) {
    return opencl::adoptQueue(device(),
                              createQueue(Context, device(), Flags).get());
  };
  EXPECT_THAT(opencl::adoptQueue(device(), nullptr), failsWith("not a queue"));
  EXPECT_THAT(Adopt(Foreign.get(), 0), failsWith("context"));
  EXPECT_THAT(Adopt(Ours, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
              failsWith("in-order"));

  auto AdoptTwo = [&](cl_context Context, std::size_t Count) {
    return opencl::adoptBuffer<int>(device(),
                                    createBuffer(Context, {1, 2}).get(), Count);
  };
  EXPECT_THAT(opencl::adoptBuffer<int>(device(), nullptr, 1),
              failsWith("not a buffer"));
  EXPECT_THAT(AdoptTwo(Foreign.get(), 2), failsWith("context"));
  EXPECT_THAT(AdoptTwo(Ours, 3), failsWith("8 bytes"));
  EXPECT_THAT(AdoptTwo(Ours, (SIZE_MAX / 4) + 2), failsWith("8 bytes"));
}

TEST(OpenCLInteropOnTheHost, ObjectsOfOtherPlatformsAreRefused) {
  Device Host = getDevice("host");
  auto IsForeign = failsWith("does not belong to the OpenCL platform");
  EXPECT_THAT(opencl::getNativeContext(Host), IsForeign);
  EXPECT_THAT(opencl::getNativeQueue(valueOf(Host.createStream())), IsForeign);
  EXPECT_THAT(opencl::getNativeEvent(valueOf(Host.createEvent())), IsForeign);
  EXPECT_THAT(
      opencl::getNativeBuffer(valueOf(Host.allocateDeviceMemory<int>(1))),
      IsForeign);
  EXPECT_THAT(opencl::getNativeKernel(Kernel<>()), failsWith());
}

} // namespace
} // namespace streamexecutor::test
