//===- Device.h - What a device implements ----------------------*- C++ -*-===//
//
// One class for each of the API's levels: a context has Devices, a module has a
// DeviceModule, and an execution has a Stream.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_RUNTIME_CORE_DEVICE_H
#define DISC_RAL_RUNTIME_CORE_DEVICE_H

#include "Core/BlockPool.h"
#include "Core/Error.h"
#include "Core/Event.h"
#include "Core/Input.h"
#include "Core/Launch.h"

#include <memory>
#include <optional>
#include <vector>

struct disc_ral_tensor_map_t;

namespace disc_ral::runtime {

/// Whether a run waits for its work, or leaves it queued.
enum class Completion { Wait, Enqueue };

class Device;

/// An execution's ordered queue of work. The operations are those of the
/// built-in calls, and are used only between `begin` and `end`.
class Stream {
public:
  virtual ~Stream() = default;

  /// Starts a run, moving inputs to where kernels can reach them.
  virtual void begin(std::vector<Input> &inputs, Completion completion) {}
  /// Completes a run that succeeded: the caller's inputs get what was written.
  virtual void commit(const std::vector<Input> &inputs) {}
  /// The run lets go of `block`, which its queued work may still use.
  virtual void keepUntilDone(Ref<Block> block) {}
  /// Follows every `begin`, even one that threw. After a failure it drains the
  /// queue, and returns a kernel's failed assertion if there is one.
  virtual std::optional<Error> end(bool failed) noexcept { return {}; }
  /// Between runs, waits for what they left queued.
  virtual void finish() {}
  /// Instead of `finish`, once an `Event` behind all of that work has yielded
  /// `status`. It throws as `finish` does, but leaves the stream alone.
  virtual void retire(int32_t status) {}
  /// How many times kernels have reported a failed assertion, including one
  /// that no wait has thrown yet.
  virtual uint64_t countFailures() const { return 0; }

  virtual Ref<Block> allocate(int32_t memory, size_t bytes,
                              size_t alignment) = 0;
  /// The program freed `allocated`; `block` is null if it came from `malloc`.
  virtual void deallocate(const void *allocated, Ref<Block> block) {}

  virtual void launch(const Launch &launch) = 0;
  virtual void wait() {}
  /// Returns false in place of waiting, if the stream is being captured.
  virtual bool tryWait() { return true; }
  virtual int64_t beginAsync(const int64_t *tokens, size_t count) { return 0; }
  virtual void endAsync() {}
  virtual void waitForTokens(const int64_t *tokens, size_t count) {}
  virtual void copy(const View &to, const View &from) = 0;
  virtual void fill(const View &to, const void *element) = 0;
  virtual void registerHost(const void *allocated, const View &view) {}
  virtual void unregisterHost(const View &view) {}

  /// Time the work that is queued between them. The second waits for it, and
  /// returns nanoseconds if the device has a clock of its own.
  virtual void startTimer() {}
  virtual std::optional<int64_t> stopTimer() { return std::nullopt; }

  /// Whether `view` is in device or managed memory.
  virtual bool isOnDevice(const View &view) const { return false; }
  /// What keeps the run from moving to another GPU, or null.
  virtual const char *findTieToDevice() const { return nullptr; }

  /// The driver's stream, for a handler that is about to queue work on it.
  virtual void *lendHandle() { return nullptr; }

  /// Null on the CPU, which also lacks the next two functions.
  virtual Device *getGpu() const { return nullptr; }
  /// Launches a kernel that is not the module's, from an `image` that lasts as
  /// long as the process. Its one parameter is at `argument`, and its threads
  /// share out `items` in steps of the grid's size.
  virtual void launchOwn(const void *image, const char *name, int64_t items,
                         void *argument) {}
  /// Encodes `map`, which has been checked, and writes it to `to` in device
  /// memory, in stream order.
  virtual void writeTensorMap(void *to, const disc_ral_tensor_map_t &map) {}
};

/// A module's kernels, loaded.
class DeviceModule {
public:
  virtual ~DeviceModule() = default;
  /// `given` is the caller's `CUstream`, or null.
  virtual std::unique_ptr<Stream> createStream(void *given) = 0;
};

class Device {
public:
  virtual ~Device() = default;
  /// Throws DISC_RAL_ERROR_UNAVAILABLE if the code does not suit this device.
  virtual std::unique_ptr<DeviceModule>
  load(const disc_ral_device_code_t &code) = 0;
  /// Frees cached device memory.
  virtual void trim() {}
  /// 80 for sm_80; zero for the CPU.
  virtual int32_t getArch() const { return 0; }
  virtual int32_t getOrdinal() const { return 0; }
  /// Whether the stand-in driver serves it, and does not pose as hardware.
  virtual bool isStandIn() const { return false; }
  /// Runs `body` with the device's CUDA context current.
  virtual void runAsCurrent(const std::function<void()> &body) { body(); }

  /// Null on the CPU.
  virtual std::unique_ptr<Event> createEvent() { return nullptr; }
  virtual bool isCapturing(void *stream) const { return false; }
  /// Returns a status, as an `Event` does.
  virtual int32_t waitForAllStreams() const { return 0; }
};

class Printer;

std::unique_ptr<Device> createCpuDevice(int32_t threads, BlockPool &hostPool,
                                        Printer &printer);

/// Throws DISC_RAL_ERROR_UNAVAILABLE if there is no driver or no such device.
/// `given`, if not null, is the caller's `CUcontext`, and overrides `ordinal`.
std::shared_ptr<Device> openCudaDevice(int32_t ordinal, void *given,
                                       BlockPool &hostPool, Printer &printer,
                                       const disc_ral_allocator_t &allocator);

struct GpuKind {
  int32_t arch;
  bool isStandIn;
};

/// Makes no CUDA context, which is slow. Throws as `openCudaDevice` does.
GpuKind findGpuKind(int32_t ordinal);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_DEVICE_H
