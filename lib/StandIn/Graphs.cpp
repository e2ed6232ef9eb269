//===- Graphs.cpp - Stream capture and replay -----------------------------===//

#include "State.h"

using namespace standin;

static thread_local CUstreamCaptureMode threadMode =
    CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  // Leaving the relaxed mode releases it.
  return serve(__func__,
               threadMode == CU_STREAM_CAPTURE_MODE_RELAXED
                   ? Needs::InitToRelease
                   : Needs::Init,
               [&] { std::swap(threadMode, *mode); });
}

void standin::checkSafeInCapture() {
  if (threadMode == CU_STREAM_CAPTURE_MODE_RELAXED)
    return;
  for (const CUstream_st &stream : getState().streams) {
    Capture *capture = stream.capture.get();
    if (!capture || capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
      continue;
    if (capture->thread == std::this_thread::get_id() ||
        (capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
         threadMode == CU_STREAM_CAPTURE_MODE_GLOBAL)) {
      capture->isInvalid = true;
      violate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
              "this call is forbidden during a capture");
    }
  }
}

void standin::checkNotCapturing(CUstream stream, const char *what) {
  stream = findStream(stream);
  if (!stream->capture)
    return;
  stream->capture->isInvalid = true;
  violate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, what,
          " is forbidden on a stream that is capturing");
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return serve(__func__, Needs::Context, [&] {
    if (stream == CU_STREAM_LEGACY)
      violate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
              "the legacy stream cannot be captured");
    checkNotCapturing(stream, "a second capture");
    stream->capture = std::make_shared<Capture>(
        Capture{stream, mode, std::this_thread::get_id()});
    stream->captured = std::make_shared<Queue>();
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  return serve(__func__, Needs::Context, [&] {
    stream = findStream(stream);
    *status = !stream->capture ? CU_STREAM_CAPTURE_STATUS_NONE
              : stream->capture->isInvalid
                  ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                  : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  return serve(__func__, Needs::Context, [&] {
    *graph = nullptr;
    stream = findStream(stream);
    std::shared_ptr<Capture> capture = stream->capture;
    if (!capture || capture->origin != stream)
      violate(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
              "no capture began on this stream");
    Graph made{getCurrentContext(), {}};
    drain(markEnd(stream->captured), [&](Operation &operation) {
      made.nodes.push_back(std::move(operation));
    });
    bool isJoined = true;
    capture->isOver = true;
    for (CUstream_st &member : getState().streams) {
      if (member.capture != capture)
        continue;
      isJoined &= member.captured->operations.empty();
      member.capture = nullptr;
      member.captured = nullptr;
    }
    if (!isJoined)
      violate(CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
              "a stream of the capture was not joined");
    if (capture->isInvalid)
      throw Refusal{CUDA_ERROR_STREAM_CAPTURE_INVALIDATED};
    *graph = &getState().graphs.emplace_back(CUgraph_st{std::move(made)});
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long) {
  return serve(__func__, Needs::Context, [&] {
    *executable = &getState().executables.emplace_back(
        CUgraphExec_st{*findHandle(getState().graphs, graph, "graph")});
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return serve(__func__, Needs::Context, [&] {
    State &state = getState();
    findHandle(state.executables, executable, "executable graph");
    for (const Operation &node : executable->nodes) {
      for (auto [address, serial] : node.identities)
        if (Region *region = findRegion(address);
            !region || region->serial != serial)
          violate(CUDA_ERROR_INVALID_VALUE, "the graph uses freed memory");
      if (node.module)
        findHandle(state.modules, node.module, "module");
    }
    for (const Operation &node : executable->nodes)
      enqueue(stream, node);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    getState().graphs.erase(findHandle(getState().graphs, graph, "graph"));
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    auto &all = getState().executables;
    all.erase(findHandle(all, executable, "executable graph"));
  });
}
