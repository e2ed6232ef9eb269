//===- Events.cpp - Order between streams ---------------------------------===//

#include "State.h"

using namespace standin;

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return serve(__func__, Needs::Context, [&] {
    if (flags != CU_EVENT_DISABLE_TIMING)
      violate(CUDA_ERROR_NOT_SUPPORTED, "the stand-in has no timed events");
    *event = &getState().events.emplace_back(
        CUevent_st{getCurrentContext(), {}, nullptr});
  });
}

CUresult cuEventDestroy(CUevent event) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    getState().events.erase(findHandle(getState().events, event, "event"));
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return serve(__func__, Needs::Context, [&] {
    findHandle(getState().events, event, "event");
    findHandle(getState().streams, stream, "stream");
    event->mark = markEnd(stream->capture ? stream->captured : stream->queue);
    event->capture = stream->capture;
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return serve(__func__, Needs::Context, [&] {
    findHandle(getState().events, event, "event");
    findHandle(getState().streams, stream, "stream");
    if (flags != 0 || !event->mark.queue)
      violate(CUDA_ERROR_INVALID_VALUE,
              "there are flags, or the event was never recorded");
    if (event->capture && event->capture->isOver)
      violate(CUDA_ERROR_CAPTURED_EVENT,
              "the event was recorded in a capture that has ended");
    if (stream->capture && stream->capture != event->capture) {
      stream->capture->isInvalid = true;
      violate(CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
              "a capture cannot depend on work outside it");
    }
    if (event->capture && !stream->capture) {
      stream->capture = event->capture;
      stream->captured = std::make_shared<Queue>();
    }
    enqueue(stream, {{}, nullptr, nullptr, event->mark});
  });
}
