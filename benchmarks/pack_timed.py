"""Writes the timed benchmark of the packed suite: its bundles and its plans.

docs/conformance.md describes the benchmark.
"""

import argparse
import itertools
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import gpu_cases
from gpu_cases import models, plan
from gpu_cases.case import Case, Kind, Scale

# For a later GPU, the driver compiles the PTX.
CUDA_FLAGS = ["--device=cuda", "--cuda-arch=sm_80"]
WEIGHTS_HEADER_BYTES = 4096
# Small enough that no layer of ResNet-50 amplifies its input.
WEIGHTS_BOUND = 0.03
# Several times the largest L2 cache.
FLUSHED_BYTES = 512 << 20


def bundle_sides(
    compiler: plan.Compiler,
    case: Case,
    name: str,
    libraries: Sequence[str],
    reference: str,
) -> list[str]:
    """A bundle's side, and for a model that of its graph."""
    flags = [*CUDA_FLAGS, f"--vendor-libraries={','.join(libraries) or 'none'}"]
    bundle = compiler.compile(
        case, *flags, *["--embed-weights"] * (not case.lacks_weights)
    )
    code = bundle.read_bytes()
    if libraries and not any(f"ral_{x}_".encode() in code for x in libraries):
        print(f"{case.name} has no side {name}: the library takes none of its ops")
        bundle.unlink()
        return []
    details = [f"needs ../lib/libdisc_ral_{library}.so" for library in libraries]
    if case.lacks_weights:
        weights = bundle.with_name(f"{bundle.stem.removeprefix('lib')}.weights")
        with weights.open("r+b") as file:
            file.truncate(WEIGHTS_HEADER_BYTES)
        details.append(f"weights {weights.name} {WEIGHTS_BOUND}")
    lines = [f"side {name} bundle ./{bundle.name}", *details]
    lines += [f"equals {reference}"] * bool(reference)
    if case.kind is Kind.MODEL:
        lines += [
            f"side {name}+graph graph ./{bundle.name}",
            *details,
            f"equals {name}",
        ]
    return lines


def describe(
    compiler: plan.Compiler, case: Case, scale: Scale, handlers: Sequence[str]
) -> list[str]:
    lines = plan.describe(case, compiler.folder)
    rounds, flushed = (1, 256) if scale is Scale.TINY else (21, FLUSHED_BYTES)
    # A model's time includes the host's, which a write before it would hide.
    lines.append(f"rounds {rounds} {0 if case.kind is Kind.MODEL else flushed}")
    reference = plan.PEER if case.peer else ""
    if not case.peer and not case.lacks_weights:
        bundle = compiler.compile(
            case, "--device=cpu", "--vendor-libraries=none", "--embed-weights"
        )
        lines.append(f"side CPU cpu ./{bundle.name}")
        reference = "CPU"
    lines += bundle_sides(compiler, case, "ours", [], reference)
    if case.kind in (Kind.MEMORY, Kind.ORDER):
        # A copy reads each of its bytes and writes it.
        lines.append(f"side copy copy {case.least_bytes // 2}")
        lines += ["target 85"] * (case.kind is Kind.MEMORY)
    if case.gemm:
        sizes = " ".join(map(str, (*case.gemm, int(case.tf32))))
        lines += [f"side cuBLAS cublas {sizes}", f"equals {reference}", "target 80"]
    if libraries := [library for library in case.libraries if library in handlers]:
        name = "libraries" if case.kind is Kind.MODEL else "cuDNN"
        sides = bundle_sides(compiler, case, name, libraries, reference)
        lines += [*sides, *["target 80"] * (bool(sides) and case.kind is Kind.PRODUCT)]
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("peers", type=Path, help="the PTX of the peers")
    add("folder", type=Path, help="where it goes, beside the pack's lib/")
    add("--target-cpu", required=True, help="for disc-compile")
    add("--tiny", metavar="REGEX", help="only the tiny cases whose names have this")
    options = parser.parse_args()
    folder: Path = options.folder
    folder.mkdir()
    shutil.copy(options.peers, folder)
    compiler = plan.Compiler(
        Path("disc-compile"), folder, [f"--target-cpu={options.target_cpu}"]
    )
    handlers = [
        x
        for x in ("cublas", "cudnn")
        if (folder.parent / f"lib/libdisc_ral_{x}.so").exists()
    ]
    for scale in [Scale.TINY] if options.tiny else [Scale.TINY, Scale.TIMED]:
        lines = []
        for case in itertools.chain(gpu_cases.kernels(scale), models.cases(scale)):
            try:
                if re.search(options.tiny or "", case.name):
                    lines += describe(compiler, case, scale, handlers)
            except plan.CompileError as error:
                sys.exit(f"error: {case.name}: {error}")
        if not lines:
            sys.exit(f"error: no case of the benchmark matches '{options.tiny}'")
        text = "\n".join([f"peers {options.peers.name}", *lines, ""])
        (folder / f"{scale.value}.plan").write_text(text)


if __name__ == "__main__":
    main()
