"""Checks compiled code against an oracle on random programs.

Batches of programs go to the targets in turn. A program that fails is shrunk, and
kept with its input and its expected result.
"""

import argparse
import collections
import platform
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import batches
import host
import programs as kernels
import tensors
from batches import Failure, Program, Target

# Each makes the program of a seed, given the flags for disc-compile.
KINDS: dict[str, Callable[[int, list[str]], Program]] = {
    "kernels": kernels.generate,
    "host": host.generate,
    "tensors": tensors.generate,
}

# The CPU of each target, and the flag by which a host shows that it runs its code.
X86_TARGETS = {
    "sse2": ("x86-64", "sse2"),
    "avx2": ("x86-64-v3", "avx2"),
    "avx512": ("x86-64-v4", "avx512vl"),
}
TRIPLES = {
    "aarch64": "aarch64-linux-gnu",
    "riscv64": "riscv64-linux-gnu",
    "arm": "arm-linux-gnueabihf",
}
# What `cuda` stands for. Batches go to these in turn.
CHIPS = ["sm_80", "sm_90", "sm_80", "sm_75"]
TARGETS = ["host", *X86_TARGETS, *TRIPLES, "cuda", *sorted(set(CHIPS))]
SUITE_SCRIPT = Path(__file__).resolve().parent.parent / "Conformance" / "run"


def host_runs(name: str) -> bool:
    if name not in X86_TARGETS:
        return True
    flags = Path("/proc/cpuinfo").read_text().split()
    return platform.machine() == "x86_64" and X86_TARGETS[name][1] in flags


def find_build() -> Path:
    return Path(shutil.which("disc-run") or "").parent.parent


def make_cuda_target(name: str, options: argparse.Namespace) -> Target:
    """Without a runner, the stand-in driver runs each bundle in both its orders."""
    # A pack is for whichever GPU it meets.
    chips = "sm_80,sm_90" if name == "cuda" else name
    flags = ["--device=cuda", f"--cuda-arch={chips}", *options.flags]
    if options.runner:
        return Target(name, flags, shlex.split(options.runner), "cuda")
    flags.append("--vendor-libraries=none")
    forward = {
        "LD_LIBRARY_PATH": f"{find_build()}/standin",
        "DISC_RAL_STANDIN_ARCH": name.removeprefix("sm_"),
    }
    reverse = forward | {"DISC_RAL_STANDIN_ORDER": "reverse"}
    return Target(name, flags, ["disc-run"], "cuda", [forward, reverse])


def make_target(name: str, options: argparse.Namespace) -> Target:
    if name == "cuda" or name in CHIPS:
        return make_cuda_target(name, options)
    flags, runner = [], ["disc-run"]
    if name in X86_TARGETS:
        flags = ["--target-triple=x86_64-linux-gnu"]
        flags.append(f"--target-cpu={X86_TARGETS[name][0]}")
    elif name in TRIPLES:
        triple = TRIPLES[name]
        flags = [f"--target-triple={triple}"]
        runner = [f"qemu-{name}", "-L", f"/usr/{triple}"]
        runner.append(f"{find_build()}/cross/{triple}/bin/disc-run")
    return Target(name, flags + options.flags, shlex.split(options.runner) or runner)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev differential", description=__doc__)
    add = parser.add_argument
    add("--kind", choices=KINDS, default="kernels", help="(default: %(default)s)")
    add("--first", type=int, default=0, help="the first seed (default: 0)")
    add("--count", type=positive, default=300, help="programs (default: 300)")
    add("--batch", type=positive, default=20, help="per compilation (default: 20)")
    add(
        "--target",
        action="append",
        choices=TARGETS,
        help="may be repeated (default: aarch64, and avx2 and avx512 if the host has "
        "them)",
    )
    add("--runner", default="", help="the command that stands for disc-run")
    add(
        "--keep",
        type=Path,
        default=Path("differential-failures"),
        help="where failures go (default: %(default)s)",
    )
    add("--no-shrink", action="store_true", help="keep failures as they are")
    add(
        "--pack",
        type=Path,
        metavar="DIR",
        help="only compile, into DIR, whose script `run` checks on another machine",
    )
    add("flags", nargs="*", help="for disc-compile, after --")
    options = parser.parse_args()

    if options.first < 0:
        parser.error("a seed cannot be negative")
    if not shutil.which("disc-compile"):
        parser.error("disc-compile is not on the PATH")
    if options.pack and options.runner:
        parser.error("--pack runs nothing, so it takes no --runner")
    if not options.target:
        options.target = list(filter(host_runs, ["avx2", "avx512", "aarch64"]))
    for name in options.target:
        if not (host_runs(name) or options.pack or options.runner):
            parser.error(f"this CPU cannot run {name} code; use --runner or --pack")
    if "cuda" in options.target and not (options.pack or options.runner):
        options.target = [name for name in options.target if name != "cuda"] + CHIPS
    return options


def report(
    program: Program, failure: Failure, target: Target, options: argparse.Namespace
) -> None:
    print(f"seed {program.seed} on {target.name}: {failure.kind}", flush=True)
    folder = options.keep / f"seed{program.seed}-{target.name}"
    lines = program.source.count("\n")
    if not options.no_shrink:
        program, failure = batches.shrink(program, failure, target, folder)
        left = program.source.count("\n")
        print(f"  shrunk from {lines} lines to {left}")
    batches.write([program], folder)
    for stale in ("actual.npy", "libprogram.so", "program.o", "program.h"):
        (folder / stale).unlink(missing_ok=True)
    print(f"  {failure.details.strip()}")
    print(f"  {shlex.join(batches.compile_command(target, folder))}")
    settings = [f"{name}={value}" for name, value in failure.environment.items()]
    print(f"  {shlex.join([*settings, *batches.run_command(target, folder)])}")
    print(f"  cmp {folder}/expected.npy {folder}/actual.npy", flush=True)


def pack(programs: list[Program], target: Target, root: Path) -> list[Failure | None]:
    failure = batches.pack(programs, target, root)
    shutil.copy(SUITE_SCRIPT, root)
    if failure:
        first = programs[0].seed
        print(f"from seed {first}: {failure.kind}\n{failure.details}", flush=True)
    return [failure] * len(programs)


def main() -> int:
    options = parse_arguments()
    targets = [make_target(name, options) for name in options.target]
    seeds = range(options.first, options.first + options.count)
    size = min(options.batch, -(-options.count // len(targets)))
    tried, failed = collections.Counter[str](), collections.Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for turn, start in enumerate(range(0, len(seeds), size)):
            target, own = targets[turn % len(targets)], seeds[start : start + size]
            programs = [KINDS[options.kind](seed, options.flags) for seed in own]
            if options.pack:
                failures = pack(programs, target, options.pack)
            else:
                failures = batches.check(programs, target, Path(scratch))
            for program, failure in zip(programs, failures, strict=True):
                tried[target.name] += 1
                failed[target.name] += failure is not None
                if failure and not options.pack:
                    report(program, failure, target, options)
            if sys.stderr.isatty():
                print(f"{tried.total()} of {len(seeds)}", end="\r", file=sys.stderr)
    for name, count in tried.items():
        verb = "are packed" if options.pack else "agree"
        print(f"{name}: {count - failed[name]} of {count} programs {verb}")
    return 1 if failed.total() else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"error: {error}")
