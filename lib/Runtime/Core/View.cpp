//===- View.cpp - Strided memory ------------------------------------------===//

#include "Core/View.h"
#include "Core/Error.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

using namespace disc_ral::runtime;

View View::ofDescriptor(const void *descriptor, int64_t elementBytes,
                        int64_t rank) {
  const auto *head = static_cast<const disc_ral_memref_head_t *>(descriptor);
  const auto *shape = reinterpret_cast<const int64_t *>(head + 1);
  return {offsetPointer(head->aligned, head->offset * elementBytes),
          elementBytes, rank, shape, shape + rank};
}

bool View::isEmpty() const {
  return elementBytes == 0 || std::find(sizes, sizes + rank, 0) != sizes + rank;
}

bool View::isRepresentable() const {
  if (std::any_of(sizes, sizes + rank, [](int64_t size) { return size < 0; }))
    return false;
  if (isEmpty())
    return true;
  ptrdiff_t total = elementBytes, span = elementBytes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    ptrdiff_t reach = 0;
    if (__builtin_mul_overflow(total, sizes[axis], &total) ||
        __builtin_mul_overflow(sizes[axis] - 1, strides[axis], &reach) ||
        __builtin_mul_overflow(reach, reach < 0 ? -elementBytes : elementBytes,
                               &reach) ||
        __builtin_add_overflow(span, reach, &span))
      return false;
  }
  return true;
}

ByteRange View::range() const {
  auto start = reinterpret_cast<uintptr_t>(data);
  ByteRange range{start, start};
  if (isEmpty())
    return range;
  range.end += elementBytes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t reach = (sizes[axis] - 1) * strides[axis] * elementBytes;
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

bool View::isDense() const {
  uint64_t dense = 1;
  for (int64_t axis = rank - 1; axis >= 0; dense *= sizes[axis--])
    if (sizes[axis] != 1 && uint64_t(strides[axis]) != dense)
      return false;
  return true;
}

bool View::isSame(const View &other) const {
  if (data != other.data || elementBytes != other.elementBytes ||
      rank != other.rank)
    return false;
  for (int64_t axis = 0; axis < rank; ++axis)
    if (sizes[axis] != other.sizes[axis] ||
        (sizes[axis] != 1 && strides[axis] != other.strides[axis]))
      return false;
  return true;
}

bool View::mayRepeatElements() const {
  // Each step must pass all that the shorter steps reach together.
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (sizes[axis] == 1)
      continue;
    int64_t step = std::abs(strides[axis]), reach = 0;
    for (int64_t other = 0; other < rank; ++other)
      if (other != axis && sizes[other] != 1 &&
          std::abs(strides[other]) <= step)
        reach += (sizes[other] - 1) * std::abs(strides[other]);
    if (step <= reach)
      return true;
  }
  return false;
}

/// The range of `view` without the axes that step by a multiple of `pitch`.
static ByteRange getRangeInRow(const View &view, int64_t pitch) {
  auto start = reinterpret_cast<uintptr_t>(view.data);
  ByteRange range{start, start + uintptr_t(view.elementBytes)};
  for (int64_t axis = 0; axis < view.rank; ++axis) {
    if (view.sizes[axis] == 1)
      continue;
    int64_t step = view.strides[axis] * view.elementBytes;
    if (step % pitch != 0)
      (step < 0 ? range.begin : range.end) += (view.sizes[axis] - 1) * step;
  }
  return range;
}

bool View::mayOverlap(const View &other) const {
  if (isEmpty() || other.isEmpty() || !range().overlaps(other.range()))
    return false;
  // Different columns of one array keep to different parts of its rows.
  for (const View *view : {this, &other}) {
    for (int64_t axis = 0; axis < view->rank; ++axis) {
      if (view->sizes[axis] == 1 || view->strides[axis] == 0)
        continue;
      uint64_t pitch = std::abs(view->strides[axis]) * view->elementBytes;
      ByteRange one = getRangeInRow(*this, pitch),
                two = getRangeInRow(other, pitch);
      uint64_t gap = (two.begin % pitch + pitch - one.begin % pitch) % pitch;
      if (gap >= one.size() && gap + two.size() <= pitch)
        return false;
    }
  }
  return true;
}

int64_t disc_ral::runtime::computeDenseStrides(int64_t rank,
                                               const int64_t *sizes,
                                               int64_t *strides) {
  // Unsigned, because callers check for overflow only afterwards.
  uint64_t count = 1;
  for (int64_t axis = rank - 1; axis >= 0; --axis) {
    strides[axis] = count;
    count *= sizes[axis];
  }
  return count;
}

static std::string describeShape(const View &view) {
  std::string text;
  for (int64_t axis = 0; axis < view.rank; ++axis)
    text += concat(axis ? "x" : "", view.sizes[axis]);
  return text;
}

CopyPlan::CopyPlan(const View &target, const View &source)
    : to(target.data), from(source.data) {
  if (!std::equal(target.sizes, target.sizes + target.rank, source.sizes))
    throwError(DISC_RAL_ERROR_FAILED, "cannot copy shape ",
               describeShape(source), " to shape ", describeShape(target));
  if (!target.isRepresentable() || !source.isRepresentable())
    throwError(DISC_RAL_ERROR_FAILED, "shape ", describeShape(target),
               " is negative or too large");
  if (target.isEmpty())
    return;

  runBytes = target.elementBytes;
  int count = 0;
  for (int64_t index = 0; index < target.rank; ++index) {
    if (target.sizes[index] == 1)
      continue;
    Axis axis{target.sizes[index], target.strides[index] * runBytes,
              source.strides[index] * runBytes};
    if (axis.toStride < 0) {
      to += (axis.size - 1) * axis.toStride;
      from += (axis.size - 1) * axis.fromStride;
      axis = {axis.size, -axis.toStride, -axis.fromStride};
    }
    axes[count++] = axis;
  }
  std::sort(axes, axes + count, [](const Axis &a, const Axis &b) {
    return a.toStride < b.toStride;
  });

  for (int index = 0; index < count; ++index) {
    Axis axis = axes[index];
    Axis *inner = numAxes ? &axes[numAxes - 1] : nullptr;
    if (!inner && axis.toStride == runBytes && axis.fromStride == runBytes)
      runBytes *= axis.size;
    else if (inner && axis.toStride == inner->size * inner->toStride &&
             axis.fromStride == inner->size * inner->fromStride)
      inner->size *= axis.size;
    else
      axes[numAxes++] = axis;
  }
}

/// A constant size turns each `memmove` into one load and one store.
template <size_t Bytes>
static void copyShortRuns(const CopyPlan &plan) {
  CopyPlan::Axis inner = plan.axes[0];
  plan.forEach(1, [inner](char *to, const char *from) {
    for (int64_t i = 0; i < inner.size; ++i)
      std::memmove(to + i * inner.toStride, from + i * inner.fromStride, Bytes);
  });
}

void disc_ral::runtime::copyOnHost(const View &to, const View &from) {
  CopyPlan plan(to, from);
  switch (plan.numAxes ? plan.runBytes : 0) {
  case 1:
    return copyShortRuns<1>(plan);
  case 2:
    return copyShortRuns<2>(plan);
  case 4:
    return copyShortRuns<4>(plan);
  case 8:
    return copyShortRuns<8>(plan);
  default:
    plan.forEach(0, [&](char *target, const char *source) {
      std::memmove(target, source, plan.runBytes);
    });
  }
}

void disc_ral::runtime::fillOnHost(const View &to, const void *element) {
  CopyPlan plan(to, to);
  const auto *bytes = static_cast<const char *>(element);
  int64_t size = to.elementBytes;
  bool uniform = std::count(bytes, bytes + size, *bytes) == size;
  plan.forEach(0, [&](char *run, const char *) {
    if (uniform) {
      std::memset(run, *bytes, plan.runBytes);
      return;
    }
    // The pattern doubles until it is long enough to stream from the cache.
    std::memmove(run, bytes, size);
    for (int64_t done = size, pattern = size; done < plan.runBytes;) {
      int64_t step = std::min(pattern, plan.runBytes - done);
      std::memcpy(run + done, run, step);
      done += step;
      if (pattern < 4096)
        pattern = done;
    }
  });
}
