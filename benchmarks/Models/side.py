"""Prepares or times one model on one runtime, in a process of its own.

usage: side.py prepare SIDE MODEL FOLDER
       side.py serve SIDE MODEL FOLDER THREADS

`prepare` prints the CPU time of its compiler. `serve` takes one request in each line,
and answers in one: "save SHAPE FILE" with the seconds of the first call on that shape,
"time SHAPE" with those of a warm call, "backend" with those spent in the backend of
`torch.compile`, and "memory" with the peak resident bytes since the model was loaded.
"""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[..., Any]
MINILM = "all-MiniLM-L6-v2"
RESNET = "resnet-50"
IMAGE_MODELS = (RESNET, "dinov2-small", "convnext-tiny")
# A turn has as many calls as start within this many seconds.
TURN = 0.15


def load_torch(model: str) -> Any:
    import torch
    import transformers

    if model == MINILM:
        inner = transformers.AutoModel.from_pretrained(
            f"sentence-transformers/{model}", add_pooling_layer=False
        )
    elif model == RESNET:
        kind = transformers.AutoModelForImageClassification
        inner = kind.from_pretrained(f"microsoft/{model}")
    elif model == "dinov2-small":
        inner = transformers.AutoModel.from_pretrained(f"facebook/{model}")
    elif model == "convnext-tiny":
        torch.manual_seed(0)
        config = transformers.ConvNextConfig(layer_scale_init_value=1.0)
        inner = transformers.AutoModel.from_config(config)
    else:
        maker = "distilbert" if model == "distilgpt2" else "HuggingFaceTB"
        inner = transformers.AutoModelForCausalLM.from_pretrained(
            f"{maker}/{model}", dtype=torch.float32, use_cache=False
        )

    class FirstOutput(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.inner = inner

        def forward(self, first: Any, *others: Any) -> Any:
            return self.inner(first, *others)[0]

    return FirstOutput().eval()


def export_arguments(model: str) -> tuple[Any, Any, Any]:
    import torch

    dynamic = torch.export.Dim.DYNAMIC
    if model == RESNET:
        example, shape = torch.randn(2, 3, 224, 224), {0: dynamic}
    else:
        example, shape = torch.randint(100, (2, 16)), {0: dynamic, 1: dynamic}
    return load_torch(model), (example,), (shape,)


def find_onnx(model: str, folder: Path) -> Path:
    if model != MINILM:
        return folder / "model.onnx"
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(f"Xenova/{model}", "onnx/model.onnx"))


def write_linalg(model: str, folder: Path) -> None:
    """Both compilers' source. Each has its own importer for ONNX."""
    if model == MINILM:
        from disc_ral.frontends import _onnx
        from disc_ral.frontends._onnx_snapshot import Snapshot

        path = find_onnx(model, folder)
        source = _onnx.translate(Snapshot.of(path), lambda step: None)
        (folder / "model.mlir").write_bytes(source)
        importer = Path(sys.executable).with_name("iree-import-onnx")
        flags = ["--opset-version=17", "-o", str(folder / "iree.mlir")]
        subprocess.run([importer, path, *flags], check=True)
        return

    from disc_ral.frontends._torch import export, linalg

    network, example, shapes = export_arguments(model)
    load = export(network, example, None, shapes, lambda step: None)
    (folder / "model.mlir").write_bytes(linalg.translate(load, lambda step: None))
    imported = load()
    linalg.lower(imported.module)
    (folder / "iree.mlir").write_bytes(imported.module.get_asm(binary=True))


def prepare(side: str, model: str, folder: Path) -> float:
    command: list[str | Path] = []
    if side == "linalg":
        write_linalg(model, folder)
    elif side == "onnxruntime" and model == MINILM:
        (folder / "model.onnx").write_bytes(find_onnx(model, folder).read_bytes())
    elif side == "onnxruntime":
        import torch

        module, example, shapes = export_arguments(model)
        path = folder / "model.onnx"
        torch.onnx.export(module, example, path, dynamic_shapes=shapes, verbose=False)
    elif side in ("ours", "onednn"):
        import disc_ral

        compiler = Path(disc_ral.__file__).parent / "bin/disc-compile"
        command = [compiler, folder / "model.mlir", "-o", folder / side]
        command += ["--vendor-libraries=onednn"] * (side == "onednn")
    elif side == "iree":
        command = [
            Path(sys.executable).with_name("iree-compile"),
            folder / "iree.mlir",
        ]
        command += ["-o", folder / "model.vmfb", "--iree-hal-target-device=local"]
        command += ["--iree-hal-local-target-device-backends=llvm-cpu"]
        command += ["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3"]
        command += ["--iree-opt-data-tiling"]
        # Its reductions over dynamic shapes pass its own default.
        command += ["--iree-llvmcpu-stack-allocation-limit=1048576"]
    start = os.times()
    if command:
        subprocess.run(command, check=True, stdout=sys.stderr)
    end = os.times()
    user = end.children_user - start.children_user
    return user + end.children_system - start.children_system


def load(side: str, model: str, folder: Path, threads: int) -> Call:
    if side == "onnxruntime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(folder / "model.onnx", options)
        names = [value.name for value in session.get_inputs()]
        return lambda *xs: session.run(None, dict(zip(names, xs, strict=True)))[0]
    if side == "pytorch" or side.startswith("backend-"):
        for name in ("DISC_RAL_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"):
            os.environ[name] = str(folder / side)
        import torch

        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        module = load_torch(model)
        if side != "pytorch":
            _, backend, *ways = side.split("-")
            if "frozen" in ways:
                from torch._inductor import config

                config.freezing = True
            module = torch.compile(module, backend=backend, dynamic="dynamic" in ways)
        return lambda *arrays: module(*map(torch.from_numpy, arrays)).numpy()
    if side == "iree":
        from iree import runtime

        runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
        path = str(folder / "model.vmfb")
        module = runtime.load_vm_flatbuffer_file(path, driver="local-task")
        # Its ONNX importer names the function after the graph.
        main = module["torch_jit" if model == MINILM else "main"]
        return lambda *arrays: main(*arrays).to_host()
    import disc_ral

    entry: Call = disc_ral.load(folder / side, threads=threads).main
    return entry


def make_inputs(model: str, sizes: list[int]) -> list[Any]:
    rng = np.random.default_rng(0)
    if model in IMAGE_MODELS:
        return [rng.standard_normal((*sizes, 3, 224, 224), np.float32)]
    ids = rng.integers(1000, 30000, sizes)
    return [ids, np.ones_like(ids), np.zeros_like(ids)] if model == MINILM else [ids]


def answer(call: Call, model: str, request: list[str]) -> float:
    if request == ["memory"]:
        peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        assert peak
        return 1024 * int(peak[1])
    if request == ["backend"]:
        dynamo = sys.modules.get("torch._dynamo.utils")
        spent = dynamo.compilation_time_metrics if dynamo else {}
        return float(sum(spent.get("OutputGraph.call_user_compiler", [])))
    inputs = make_inputs(model, [*map(int, request[1].split("x"))])
    times = [time.perf_counter()]
    output = call(*inputs)
    times.append(time.perf_counter())
    if request[0] == "save":
        np.save(request[2], output)
        return times[1] - times[0]
    del output
    # The first call has woken the threads and filled the caches.
    while len(times) == 2 or times[-1] - times[1] < TURN:
        call(*inputs)
        times.append(time.perf_counter())
    return float(statistics.median(np.diff(times[1:])))


def main() -> None:
    command, side, model, folder, *threads = sys.argv[1:]
    # Libraries print to stdout.
    with os.fdopen(os.dup(1), "w", buffering=1) as answers:
        os.dup2(2, 1)
        if command == "prepare":
            print(prepare(side, model, Path(folder)), file=answers)
            return
        call = load(side, model, Path(folder), int(threads[0]))
        # Resets the peak, which would otherwise be that of loading.
        Path("/proc/self/clear_refs").write_text("5")
        for line in sys.stdin:
            print(answer(call, model, line.rstrip("\n").split(" ", 2)), file=answers)


if __name__ == "__main__":
    main()
