//===- ExecutorTest.cpp - The executor is stricter than a GPU -------------===//
//
// That it computes what a GPU does is for the conformance suite to show.
//
//===----------------------------------------------------------------------===//

#include "../../test/Conformance/Ptx/Gpu.h"
#include "../Support/Testing.h"
#include "StandIn.h"

#include <cfenv>
#include <cmath>

using namespace disc_ral::test;

namespace {
struct ExecutorTest : RuntimeTest {};

struct Fault {
  const char *kernel, *error, *where, *what;
};
} // namespace

/// "Faults.cu:N:" for the line that ends with the name of `kernel`.
static std::string findLine(const std::string &kernel) {
  std::string source = Gpu::read(DISC_RAL_FAULTS_SOURCE);
  auto end = source.begin() + source.find("// " + kernel + "\n");
  return "Faults.cu:" +
         std::to_string(1 + std::count(source.begin(), end, '\n')) + ":";
}

TEST_F(ExecutorTest, AFaultNamesItsKernelThreadAndLine) {
  const Fault faults[] = {
      {"pastBuffer", "ILLEGAL_ADDRESS", "block (1, 0, 0), thread (63, 0, 0)",
       "write is out of bounds, at offset 256 of a buffer, which has 256 "
       "bytes"},
      {"nullPointer", "ILLEGAL_ADDRESS", "thread (0, 0, 0)",
       "at 0x0, where the GPU has no such memory"},
      {"misalignedGlobal", "MISALIGNED_ADDRESS", "thread (0, 0, 0)",
       "is misaligned, at offset 4 of a buffer"},
      {"pastShared", "ILLEGAL_ADDRESS", "thread (0, 0, 0)",
       "out of bounds, at offset -4 of the shared variable"},
      {"pastDynamic", "ILLEGAL_ADDRESS", "thread (63, 0, 0)",
       "offset 256 of the dynamic shared memory"},
      {"underAligned", "MISALIGNED_ADDRESS", "thread (0, 0, 0)",
       "which is aligned to 4 bytes"},
      {"unwritten", "LAUNCH_FAILED", "thread (63, 0, 0)",
       "is of unwritten memory, at offset 256"},
      {"notRejoined", "LAUNCH_FAILED", "thread (0, 0, 0)",
       "is of unwritten memory, at offset 4"},
      {"notAwaited", "LAUNCH_FAILED", "thread (0, 0, 0)",
       "is of unwritten memory, at offset 0"},
      {"pastLocal", "ILLEGAL_ADDRESS", "thread (3, 0, 0)",
       "offset 16 of a local variable, which has 16 bytes"},
      {"pastConstant", "ILLEGAL_ADDRESS", "thread (3, 0, 0)",
       "offset 16 of 'table'"},
      {"afterFree", "ILLEGAL_ADDRESS", "thread (0, 0, 0)", "is out of bounds"},
      {"absentLane", "ILLEGAL_INSTRUCTION", "thread (32, 0, 0)",
       "names lane 24, which has returned"},
      {"notOwnLane", "ILLEGAL_INSTRUCTION", "thread (0, 0, 0)",
       "leaves out the thread's own lane"},
      {"otherBarrier", "LAUNCH_FAILED", "thread (32, 0, 0)",
       "never reaches the one at"},
      {"splitBarrier", "LAUNCH_FAILED", "thread (0, 0, 0)",
       "a barrier that thread (31, 0, 0) never reaches"},
      {"spinsPastBarrier", "LAUNCH_FAILED", "thread (0, 0, 0)",
       "a barrier that thread (32, 0, 0) never reaches"},
      {"spins", "LAUNCH_FAILED", "thread (0, 0, 0)", "loops for ever"},
      {"misalignedTile", "MISALIGNED_ADDRESS", "thread (4, 0, 0)",
       "is misaligned, at offset 68"},
      {"deep", "HARDWARE_STACK_ERROR", "thread (0, 0, 0)",
       "stack of 1024 bytes overflows"},
      {"asserts", "ASSERT", "thread (63, 0, 0)", "'threadIdx.x + n < 64'"},
      {"unknown", "ILLEGAL_INSTRUCTION", "thread (0, 0, 0)",
       "lacks the instruction 'pmevent 7'"}};
  for (const Fault &fault : faults) {
    SCOPED_TRACE(fault.kernel);
    std::string error;
    {
      Gpu gpu(Gpu::read(DISC_RAL_FAULTS_PTX));
      std::vector<int> data(64);
      EXPECT_EQ(gpu.tryRun(fault.kernel, {2, 64, 256}, data, 0), "");
      data.assign(64, 0);
      testing::internal::CaptureStderr();
      error = gpu.tryRun(fault.kernel, {2, 64, 256}, data, 1);
      EXPECT_CONTAINS(testing::internal::GetCapturedStderr(), fault.what);
    }
    for (const std::string &part :
         {std::string("CUDA_ERROR_") + fault.error,
          "kernel '" + std::string(fault.kernel) + "'",
          std::string(fault.where), std::string(fault.what),
          findLine(fault.kernel)})
      EXPECT_CONTAINS(error, part);
    EXPECT_CONTAINS(disc_ral_standin_take_problems(), fault.what);
  }
}

/// A kernel `k` that gives `body` a word of `data` in %r0, and stores that
/// back.
static std::string wrap(const std::string &body) {
  return R"(.version 7.0
.target sm_80
.address_size 64
.entry k(.param .u64 data) {
  .reg .b32 %r<4>; .reg .b64 %at; .reg .pred %p;
  ld.param.u64 %at, [data]; mov.u32 %r1, %tid.x; mad.wide.u32 %at, %r1, 4, %at;
  ld.global.u32 %r0, [%at];
)" + body +
         "\n  st.global.u32 [%at], %r0;\n}\n";
}

TEST_F(ExecutorTest, AShuffleMayNotNameALaneThatTheBlockLacks) {
  std::vector<int> data(20);
  EXPECT_CONTAINS(Gpu(wrap("shfl.sync.idx.b32 %r0, %r0, 0, 31, -1;"))
                      .tryRun("k", {1, 20}, data),
                  "names lane 20, which the block does not have");
  EXPECT_CONTAINS(disc_ral_standin_take_problems(), "on line 8 of the PTX");
}

TEST_F(ExecutorTest, AnUnknownModifierIsNotIgnored) {
  std::vector<int> data(1);
  EXPECT_CONTAINS(
      Gpu(wrap("add.novel.u32 %r0,\n  %r0, 1;")).tryRun("k", {1, 1}, data),
      "lacks the instruction 'add.novel.u32 %r0, %r0, 1'");
  EXPECT_STRNE(disc_ral_standin_take_problems(), "");
}

TEST_F(ExecutorTest, ApproximationsLoseTheirLastBit) {
  std::vector<float> data = {2, 3, 5, 7, 4};
  Gpu(wrap("sqrt.approx.f32 %r0, %r0;")).run("k", {1, 5}, data);
  for (auto [root, square] :
       {std::pair(data[0], 2.f), {data[1], 3}, {data[2], 5}, {data[3], 7}}) {
    EXPECT_NE(root, std::sqrt(square));
    EXPECT_EQ(std::nextafter(root, std::sqrt(square)), std::sqrt(square));
  }
  EXPECT_EQ(data[4], 2);
}

TEST_F(ExecutorTest, LanesRejoinOnlyWhenTheySynchronise) {
  std::string diverge =
      "setp.eq.u32 %p, %r1, 0; @%p bra after; add.u32 %r2, %r1, 1; after: ";
  std::vector<unsigned> data(3);
  Gpu(wrap(diverge + "activemask.b32 %r0;")).run("k", {1, 3}, data);
  EXPECT_EQ(data, (std::vector{1u, 6u, 6u}));
  Gpu(wrap(diverge + "bar.warp.sync 7; activemask.b32 %r0;"))
      .run("k", {1, 3}, data);
  EXPECT_EQ(data, (std::vector{7u, 7u, 7u}));
}

TEST_F(ExecutorTest, TheCallersRoundingDoesNotReachAKernel) {
  std::vector<float> data = {1};
  Gpu gpu(wrap("add.rn.f32 %r0, %r0, 0f30000000;"));
  std::fesetround(FE_UPWARD);
  gpu.run("k", {1, 1}, data);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(data[0], 1);
}

TEST_F(ExecutorTest, ALongLaunchIsSharedAmongThreads) {
  std::vector<unsigned> data(32);
  Gpu(wrap("mov.u32 %r2, 0; again: red.global.add.u32 [%at], 1; add.u32 %r2, "
           "%r2, 1; setp.lt.u32 %p, %r2, 1000; @%p bra again; ret;"))
      .run("k", {40, 32}, data);
  EXPECT_EQ(data, std::vector<unsigned>(32, 40000));
}

TEST_F(ExecutorTest, TextThatIsNotPtxNamesItsLine) {
  for (auto [body, message] :
       {std::pair("add.u32 %r0 %r0;",
                  "line 8 of the PTX: expected ',', but found '%r0'"),
        {".shared .align 3 .b8 x[4];", "3 is not an alignment"},
        {".local .novel x;", "lacks the type '.novel'"},
        {"{", "it ends early"}}) {
    std::string error;
    try {
      Gpu gpu(wrap(body));
    } catch (const std::runtime_error &thrown) {
      error = thrown.what();
    }
    EXPECT_CONTAINS(error, message);
  }
}
