//===- StridedKernel.cpp - Copies and fills any layout --------------------===//
//
// The kernel is PTX of an old version, so that every driver compiles it and the
// runtime builds without a CUDA compiler.
//
//===----------------------------------------------------------------------===//

#include "CUDA/StridedKernel.h"

#include <algorithm>
#include <cstring>

using namespace disc_ral::runtime;

namespace {
/// The kernel's parameter. Each thread moves whole words.
struct alignas(16) Job {
  void addAxis(const CopyPlan::Axis &axis);
  void launch(Stream &stream, const CopyPlan &plan, int64_t runBytes);

  uint64_t to = 0;
  /// Zero for a fill, whose source is `pattern`.
  uint64_t from = 0;
  int64_t words = 1;
  uint32_t wordBytes = 0, numAxes = 0;
  char pattern[256] = {};
  /// Innermost first. The first counts the words of a run, unless it has one.
  CopyPlan::Axis axes[64] = {};
};
} // namespace

static_assert(offsetof(Job, pattern) == 32 && offsetof(Job, axes) == 288 &&
              sizeof(CopyPlan::Axis) == 24 && sizeof(Job) == 1824);

static constexpr char ptx[] = R"(
.version 6.0
.target sm_50
.address_size 64

.visible .entry disc_ral_strided(.param .align 16 .b8 job[1824])
{
  .reg .pred %done, %fills, %is1, %is2, %is4, %is8, %is16;
  .reg .b32 %block, %width, %thread, %blocks, %bytes, %axes, %left, %small;
  .reg .b64 %job, %to, %from, %words, %item, %step, %axis, %size, %stride;
  .reg .b64 %index, %rest, %along, %target, %source, %low, %high;

  mov.u64 %job, job;
  ld.param.u64 %to, [job];
  ld.param.u64 %from, [job+8];
  ld.param.u64 %words, [job+16];
  ld.param.u32 %bytes, [job+24];
  ld.param.u32 %axes, [job+28];
  setp.eq.u64 %fills, %from, 0;
  setp.eq.u32 %is1, %bytes, 1;
  setp.eq.u32 %is2, %bytes, 2;
  setp.eq.u32 %is4, %bytes, 4;
  setp.eq.u32 %is8, %bytes, 8;
  setp.eq.u32 %is16, %bytes, 16;
  @%fills add.u64 %from, %job, 32;

  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %thread, %block, %width, %thread;
  cvt.u64.u32 %item, %thread;
  mul.wide.u32 %step, %blocks, %width;

next_word:
  setp.ge.u64 %done, %item, %words;
  @%done ret;
  mov.u64 %target, %to;
  mov.u64 %source, %from;
  mov.u64 %index, %item;
  add.u64 %axis, %job, 288;
  mov.u32 %left, %axes;

next_axis:
  // The last axis takes what is left of the index.
  sub.u32 %left, %left, 1;
  setp.eq.u32 %done, %left, 0;
  mov.u64 %along, %index;
  @%done bra advance;
  ld.param.u64 %size, [%axis];
  div.u64 %index, %index, %size;
  mul.lo.u64 %rest, %index, %size;
  sub.u64 %along, %along, %rest;
advance:
  ld.param.u64 %stride, [%axis+8];
  mad.lo.u64 %target, %along, %stride, %target;
  ld.param.u64 %stride, [%axis+16];
  mad.lo.u64 %source, %along, %stride, %source;
  add.u64 %axis, %axis, 24;
  @!%done bra next_axis;

  @%fills bra read_pattern;
  @%is1 ld.global.u8 %small, [%source];
  @%is2 ld.global.u16 %small, [%source];
  @%is4 ld.global.u32 %small, [%source];
  @%is8 ld.global.u64 %low, [%source];
  @%is16 ld.global.v2.u64 {%low, %high}, [%source];
  bra write;
read_pattern:
  @%is1 ld.param.u8 %small, [%source];
  @%is2 ld.param.u16 %small, [%source];
  @%is4 ld.param.u32 %small, [%source];
  @%is8 ld.param.u64 %low, [%source];
  @%is16 ld.param.v2.u64 {%low, %high}, [%source];
write:
  @%is1 st.global.u8 [%target], %small;
  @%is2 st.global.u16 [%target], %small;
  @%is4 st.global.u32 [%target], %small;
  @%is8 st.global.u64 [%target], %low;
  @%is16 st.global.v2.u64 [%target], {%low, %high};
  add.u64 %item, %item, %step;
  bra next_word;
}
)";

void Job::addAxis(const CopyPlan::Axis &axis) {
  // Of writes to one place, the last wins, as on the host.
  if (axis.toStride == 0) {
    from += (axis.size - 1) * axis.fromStride;
  } else if (axis.size > 1) {
    axes[numAxes++] = axis;
    words *= axis.size;
  }
}

/// Moves `runBytes` at each index of the axes of `plan`.
void Job::launch(Stream &stream, const CopyPlan &plan, int64_t runBytes) {
  uint64_t alignments = to | from | runBytes | 16;
  for (int axis = 0; axis < plan.numAxes; ++axis)
    alignments |= plan.axes[axis].toStride | plan.axes[axis].fromStride;
  wordBytes = alignments & -alignments;
  addAxis({runBytes / wordBytes, wordBytes, wordBytes});
  for (int axis = 0; axis < plan.numAxes; ++axis)
    addAxis(plan.axes[axis]);
  numAxes = std::max(numAxes, 1U);
  stream.launchOwn(ptx, "disc_ral_strided", words, this);
}

void disc_ral::runtime::copyByKernel(Stream &stream, const CopyPlan &plan) {
  Job job;
  job.to = reinterpret_cast<uintptr_t>(plan.to);
  job.from = reinterpret_cast<uintptr_t>(plan.from);
  job.launch(stream, plan, plan.runBytes);
}

void disc_ral::runtime::fillByKernel(Stream &stream, const CopyPlan &plan,
                                     const char *element,
                                     int64_t elementBytes) {
  // It is a copy from a source that stands still on every axis.
  CopyPlan elements = plan;
  elements.numAxes = 0;
  if (plan.runBytes > elementBytes)
    elements.axes[elements.numAxes++] = {plan.runBytes / elementBytes,
                                         elementBytes, 0};
  for (int axis = 0; axis < plan.numAxes; ++axis)
    elements.axes[elements.numAxes++] = {plan.axes[axis].size,
                                         plan.axes[axis].toStride, 0};

  constexpr int64_t most = sizeof(Job::pattern);
  for (int64_t done = 0; done < elementBytes; done += most) {
    int64_t bytes = std::min(most, elementBytes - done);
    Job job;
    job.to = reinterpret_cast<uintptr_t>(plan.to) + done;
    std::memcpy(job.pattern, element + done, bytes);
    job.launch(stream, elements, bytes);
  }
}
