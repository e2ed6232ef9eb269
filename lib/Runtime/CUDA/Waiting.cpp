//===- Waiting.cpp - Waits, what they report, and captures ----------------===//

#include "CUDA/CudaStream.h"

using namespace disc_ral::runtime;

void CudaStream::wait() {
  if (!lanes.isPending())
    return;
  refuseWaitInCapture();
  checkWait(lanes.waitForAll());
}

bool CudaStream::tryWait() {
  if (!capture)
    wait();
  return !capture;
}

void CudaStream::waitForTokens(const int64_t *tokens, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    if (tokens[index] == 0)
      continue;
    refuseWaitInCapture();
    checkWait(lanes.waitFor(tokens[index]));
  }
}

void CudaStream::recordTime(CUevent &event) {
  if (!event) {
    CUevent created = nullptr;
    driver.check(driver.cuEventCreate(&created, CU_EVENT_DEFAULT),
                 "create a CUDA event");
    event = created;
  }
  driver.check(driver.cuEventRecord(event, lanes.forWork()),
               "record a CUDA event");
}

void CudaStream::startTimer() {
  refuseWaitInCapture();
  recordTime(timer[0]);
}

std::optional<int64_t> CudaStream::stopTimer() {
  try {
    recordTime(timer[1]);
  } catch (const Error &) {
    // If a kernel's fault is the cause, the wait says more about it.
    wait();
    throw;
  }
  wait();
  if (!driver.getElapsedTime)
    return std::nullopt;
  float milliseconds = 0;
  driver.check(driver.getElapsedTime(&milliseconds, timer[0], timer[1]),
               "read the time between two CUDA events");
  return int64_t(double(milliseconds) * 1e6);
}

void CudaStream::finish() {
  CudaDevice::Scope current(device);
  if (isCapturing())
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "cannot wait for a stream that is being captured");
  try {
    // The caller may have launched a graph there.
    lanes.followCaller();
    wait();
  } catch (...) {
    lanes.abandon();
    onDrained();
    throw;
  }
}

void CudaStream::retire(int32_t status) {
  lanes.abandon();
  try {
    CudaDevice::Scope current(device);
    CudaDevice::RelaxedCapture relaxed(driver);
    checkWait(CUresult(status));
  } catch (...) {
    onDrained();
    throw;
  }
}

void CudaStream::checkWait(CUresult result) {
  if (result != CUDA_SUCCESS)
    throwFault(result);
  if (!reports.isEmpty()) {
    // Kernels on other streams may still be reporting.
    if (CUresult rest = lanes.waitForAll())
      throwFault(rest);
    if (std::optional<Error> failure = reports.take())
      throw Error(std::move(*failure));
  }
  if (!lanes.isPending())
    onDrained();
}

void CudaStream::throwFault(CUresult result) {
  std::string notes;
  // Later kernels run on after an assertion, so it may well be the cause.
  if (std::optional<Error> failure = reports.takeAfterFault())
    notes += concat("\n  before that: ", failure->message);
  for (size_t index = 0; index < launched.size(); ++index) {
    const disc_ral_kernel_t &kernel = module.kernels[launched[index]];
    notes += concat(index < numInGraphs ? "\n  captured in a graph: '"
                                        : "\n  launched since the last wait: '",
                    kernel.name, "'");
    if (kernel.location)
      notes += concat(" at ", kernel.location);
  }
  throwError(DISC_RAL_ERROR_DEVICE,
             "work on the GPU failed: ", driver.describe(result), notes,
             noteLostContext(result));
}

void CudaStream::onDrained() noexcept {
  for (; launched.size() > numInGraphs; launched.pop_back())
    wasLaunched[launched.back()] = false;
  held.release();
}

bool CudaStream::isCapturing() const {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (lanes.isCallers())
    driver.check(driver.cuStreamIsCapturing(lanes.getMain(), &status),
                 "query the caller's stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void CudaStream::beginCapture() {
  // The driver forbids allocating in a capture, since a replay would not repeat
  // it. That is what the workspace wants.
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  driver.check(driver.cuThreadExchangeStreamCaptureMode(&mode),
               "relax the thread's capture mode");
  capture = mode;
  // The graph may run on another stream, beside the work that is queued now.
  held.seal();
}

void CudaStream::endCapture() noexcept {
  held.pin();
  // After a failure too, or the caller could not end the capture.
  disc_ral_error_destroy(catchErrors([&] { lanes.join(); }));
  numInGraphs = launched.size();
  driver.cuThreadExchangeStreamCaptureMode(&*capture);
  capture.reset();
}

void CudaStream::refuseWaitInCapture() const {
  if (capture)
    throwError(DISC_RAL_ERROR_FAILED,
               "cannot wait for the GPU while the stream is being captured");
}
