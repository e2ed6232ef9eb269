//===- LaunchTest.cpp - Clusters and assertions, on every device ----------===//

#include "Support/Testing.h"

#ifdef DISC_RAL_HAS_STANDIN
#include "StandIn.h"
#endif

#include <algorithm>

using namespace disc_ral;
using namespace disc_ral::test;
using Floats = std::vector<float>;

static Type writtenVector() {
  return Type::dense(DISC_RAL_F32, {dynamic}, kernelWrite);
}

TEST_P(DeviceTest, ClustersReachTheKernelAndAreChecked) {
#ifdef DISC_RAL_HAS_STANDIN
  disc_ral_standin_reset(1, 90, 1 << 20);
#endif
  Code::Dim3 grid, cluster;
  Program program({writtenVector(), Type::scalar(DISC_RAL_I1)}, {},
                  [&](Code &code) {
                    float *data = code.receive<Vector>(0).data();
                    if (code.receive<bool>(1))
                      code.launchClusters(grid, cluster, data);
                    else
                      code.launch(1, data);
                  });
  program.kernels = {
      {"shape",
       {pointer},
       [](const disc_ral_cpu_launch_t *launch, int64_t, int64_t, void *) {
         std::copy_n(launch->cluster, 3, parameter<float *>(launch, 0));
       },
       R"(
         ld.param.u64 %rd0, [p0];
         mov.u32 %r0, %cluster_nctaid.x;
         mov.u32 %r1, %cluster_nctaid.y;
         mov.u32 %r2, %cluster_nctaid.z;
         cvt.rn.f32.u32 %f0, %r0;
         cvt.rn.f32.u32 %f1, %r1;
         cvt.rn.f32.u32 %f2, %r2;
         st.f32 [%rd0], %f0;
         st.f32 [%rd0+4], %f1;
         st.f32 [%rd0+8], %f2;
       )"}};
  program.arch = 90;
  Execution execution = start(program);
  Floats data(3);
  auto attempt = [&](Code::Dim3 inGrid, Code::Dim3 inCluster) {
    grid = inGrid;
    cluster = inCluster;
    execution.run(0, viewOf(data), true);
    return data;
  };
  execution.run(0, viewOf(data), false);
  EXPECT_EQ(data, (Floats{1, 1, 1}));
  EXPECT_EQ(attempt({4, 3, 1}, {2, 3, 1}), (Floats{2, 3, 1}));
  EXPECT_EQ(attempt({4, 4, 2}, {4, 2, 2}), (Floats{4, 2, 2}));
  EXPECT_EQ(attempt({0, 1, 1}, {2, 1, 1}), (Floats{4, 2, 2}));
  EXPECT_ERROR(
      attempt({4, 3, 1}, {2, 2, 1}),
      "'kernels::shape': a cluster of 2x2x1 does not divide the grid of 4x3x1");
  EXPECT_ERROR(attempt({4, 1, 1}, {0, 1, 1}), "is not positive");
  EXPECT_ERROR(attempt({8, 4, 1}, {8, 4, 1}), "over the limit of 16 blocks");
}

TEST_P(DeviceTest, AKernelsAssertionFailsTheRunAndTheExecutionRecovers) {
  std::function<void(Code &, int64_t)> after;
  float digit = -1;
  Program program({writtenVector()}, {}, [&](Code &code) {
    float *data = code.receive<Vector>(0).data();
    after(code, code.async({}, [&] {
      code.launchWith(1, {1, 1, 1}, {1, 1, 1}, 0, data, digit);
    }));
  });
  program.kernels = {addOneKernel(), appendKernel()};
  Execution execution = start(program);
  Floats data = {1};
  for (auto next : std::vector<decltype(after)>{
           [](Code &code, int64_t token) {
             code.wait({token});
             ADD_FAILURE() << "the wait returned";
           },
           [](Code &code, int64_t) {
             code.wait();
             ADD_FAILURE() << "the wait returned";
           },
           [](Code &code, int64_t) { code.allocBytes(-1); },
           [](Code &, int64_t) {}}) {
    after = std::move(next);
    EXPECT_EQ(
        errorOf([&] { execution.run(0, viewOf(data)); }),
        "test.mlir:12:7: kernel 'kernels::append' failed: negative digit");
  }
  digit = 2;
  execution.run(0, viewOf(data));
  EXPECT_EQ(data, Floats{12});
}

TEST_P(DeviceTest, FieldsPastAStructsSizeAreNotRead) {
  Program program({writtenVector()}, {}, [](Code &code) {
    code.launch(1, code.receive<Vector>(0).data());
  });
  program.kernels = {addOneKernel()};
  disc_ral_module_descriptor_t &descriptor = program.build();
  auto *kernel = const_cast<disc_ral_kernel_t *>(descriptor.devices->kernels);
  kernel->struct_size = offsetof(disc_ral_kernel_t, num_assertions);
  kernel->num_assertions = 99;
  Floats data = {1};
  Vector view = viewOf(data);
  disc_ral_value_t value = valueOf(view, 99);
  Execution execution(Module(Context(GetParam()), descriptor));
  EXPECT_ERROR(execution.run(0, value), "an unknown kind of memory, 99");
  value.struct_size = offsetof(disc_ral_value_t, memory);
  execution.run(0, value);
  EXPECT_EQ(data, Floats{2});
}

TEST_F(RuntimeTest, TheCpuTakesAnyDeviceOrdinalButNoGpuMemoryOrStream) {
  int32_t ordinal = 7;
  Program program({writtenVector()}, {}, [&](Code &code) {
    code.setDevice(ordinal);
    code.launch(1, code.receive<Vector>(0).data());
  });
  program.kernels = {addOneKernel()};
  Module module = load(Context(DISC_RAL_DEVICE_CPU), program);
  Execution execution(module);
  Floats data = {1};
  execution.enqueue(0, viewOf(data));
  execution.wait();
  EXPECT_EQ(data, Floats{2});
  EXPECT_ERROR(execution.run(0, valueOf(viewOf(data), DISC_RAL_MEMORY_DEVICE)),
               "device memory, but the module is on the CPU");
  EXPECT_ERROR(Execution(module, &data), "the module is on the CPU");
  ordinal = -1;
  EXPECT_ERROR(execution.run(0, viewOf(data)), "ordinal is negative: -1");
}
