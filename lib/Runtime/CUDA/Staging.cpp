//===- Staging.cpp - Moves inputs to a GPU and back -----------------------===//

#include "CUDA/CudaStream.h"

#include <algorithm>

using namespace disc_ral::runtime;

void CudaStream::stageInputs(std::vector<Input> &inputs) {
  hostInputs.clear();
  // Queued work may still use a block that is reused, so none may be dropped.
  staged.reserve(inputs.size());
  for (Input &input : inputs) {
    if (!input.isMemRef())
      continue;
    if (input.memory != DISC_RAL_MEMORY_HOST) {
      // Work from before this run may be using it.
      if (input.access & hostAccess)
        wait();
      continue;
    }
    if (completion == Completion::Enqueue && (input.access & kernelAccess))
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "cannot enqueue: argument ",
                 &input - inputs.data(),
                 " is in host memory, and kernels touch it");
    hostInputs.push_back({input.viewAt(input.callerData).range(), &input});
  }
  std::sort(hostInputs.begin(), hostInputs.end(),
            [](const HostInput &a, const HostInput &b) {
              return a.range.begin < b.range.begin;
            });

  // Overlapping inputs move as one range, so that they still alias.
  const HostInput *end = hostInputs.data() + hostInputs.size();
  for (const HostInput *first = hostInputs.data(), *last = first; first != end;
       first = last) {
    ByteRange range = first->range;
    for (++last; last != end && last->range.begin < range.end; ++last)
      range.end = std::max(range.end, last->range.end);
    stageGroup(first, last, range);
  }
}

void CudaStream::stageGroup(const HostInput *first, const HostInput *last,
                            ByteRange range) {
  uint32_t access = 0;
  for (const HostInput *member = first; member != last; ++member)
    access |= member->input->access;
  if (!(access & kernelAccess))
    return;

  // The copy keeps the original's alignment, on which the program may rely.
  size_t skew = range.begin % cudaAlignment;
  int32_t memory =
      access & hostAccess ? DISC_RAL_MEMORY_MANAGED : DISC_RAL_MEMORY_DEVICE;
  staged.push_back(allocate(memory, skew + range.size(), 0));
  char *copy = staged.back()->data + skew;
  for (const HostInput *member = first; member != last; ++member)
    member->input->data =
        copy +
        (reinterpret_cast<uintptr_t>(member->input->callerData) - range.begin);

  // Even if kernels only write, since they need not write every element.
  View to = View::ofBytes(copy, range.size());
  View from =
      View::ofBytes(reinterpret_cast<void *>(range.begin), range.size());
  if (memory == DISC_RAL_MEMORY_MANAGED)
    return copyOnHost(to, from);
  enqueueTransfer(to, from, /*toHost=*/false);
}

/// Element by element: the gaps may be someone else's, or read-only.
void CudaStream::copyBackInputs(const std::vector<Input> &inputs) {
  // After the wait, a kernel's fault is reported as such, and changes no input.
  wait();
  for (const Input &input : inputs) {
    if (!input.isMemRef() || input.data == input.callerData ||
        !(input.access & writeAccess))
      continue;
    enqueueTransfer(input.viewAt(input.callerData), input.viewAt(input.data),
                    /*toHost=*/true);
  }
}
