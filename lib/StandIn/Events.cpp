//===- Events.cpp - Order between streams, and time -----------------------===//

#include "State.h"

using namespace standin;
using Time = decltype(CUevent_st::time)::element_type;

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return serve(__func__, Needs::Context, [&] {
    if (flags != CU_EVENT_DISABLE_TIMING && flags != CU_EVENT_DEFAULT)
      violate(CUDA_ERROR_NOT_SUPPORTED, "the stand-in lacks these flags");
    *event = &getState().events.emplace_back(CUevent_st{
        getCurrentContext(),
        {},
        nullptr,
        flags == CU_EVENT_DEFAULT ? std::make_shared<Time>() : nullptr});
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
    stream = findStream(stream);
    if (event->time) {
      event->time = std::make_shared<Time>();
      enqueue(stream, {{}, [time = event->time] {
                         *time = std::chrono::steady_clock::now();
                       }});
    }
    event->mark = markEnd(stream->capture ? stream->captured : stream->queue);
    event->capture = stream->capture;
  });
}

static void checkMayAskAbout(CUevent event) {
  findHandle(getState().events, event, "event");
  checkSafeInCapture();
  if (event->capture)
    violate(CUDA_ERROR_CAPTURED_EVENT, "the event was recorded in a capture");
}

CUresult cuEventQuery(CUevent event) {
  return serve(__func__, Needs::Context, [&] {
    checkMayAskAbout(event);
    if (event->mark.queue && event->mark.queue->numTaken < event->mark.count)
      throw Refusal{CUDA_ERROR_NOT_READY};
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    checkMayAskAbout(event);
    runUpTo(event->mark);
    if (CUresult fault = getCurrentContext()->fault)
      throw Refusal{fault};
  });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return serve(__func__, Needs::Context, [&] {
    for (CUevent event : {start, end}) {
      findHandle(getState().events, event, "event");
      if (!event->time || !event->mark.queue)
        violate(CUDA_ERROR_INVALID_HANDLE,
                "the event has no timing, or was never recorded");
      if (!*event->time)
        throw Refusal{CUDA_ERROR_NOT_READY};
    }
    *milliseconds =
        std::chrono::duration<float, std::milli>(**end->time - **start->time)
            .count();
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return serve(__func__, Needs::Context, [&] {
    findHandle(getState().events, event, "event");
    stream = findStream(stream);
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
