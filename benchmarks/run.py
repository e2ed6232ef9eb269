"""Measures DISC RAL beside its peers, and prints one table per section.

The exit status is 1 if a benchmark cannot run or the two sides' results disagree.
A missed target does not change it.
"""

import argparse
import os
import platform
import sys
from collections.abc import Callable
from pathlib import Path

from sections import (
    backend,
    bundles,
    chart,
    cold,
    dispatch,
    kernels,
    launch,
    lowering,
    models,
    python,
    scaling,
    schedules,
    standin,
)
from sections.harness import BenchmarkError, Harness
from sections.table import Table

SECTIONS: dict[str, Callable[[Harness], Table]] = {
    "kernels": kernels.measure,
    "launch": launch.measure,
    "cold": cold.measure,
    "dispatch": dispatch.measure,
    "bundles": bundles.measure,
    "lowering": lowering.measure,
    "scaling": scaling.measure,
    "python": python.measure,
    "models": models.measure,
    "backend": backend.measure,
    "standin": standin.measure,
    "schedules": schedules.measure,
}
NEED_POCL = {"kernels", "launch", "cold"}
CHARTED = {"kernels", "models"}


def positive(text: str) -> int:
    value = int(text)
    if value < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return value


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"any of {', '.join(SECTIONS)} (default: all; with --kernel, kernels)",
    )
    add("--build", type=Path, required=True, help="the build folder")
    add("--pocl", type=Path, help="PoCL's prefix, for kernels, launch and cold")
    add("--llvm-bin", type=Path, help="the folder of mlir-opt, for lowering")
    add("--compiler", type=Path, help="another build's disc-compile, for schedules")
    add(
        "--kernel",
        default="",
        help="only the kernels or cases whose name contains this",
    )
    add(
        "--threads",
        type=positive,
        default=len(os.sched_getaffinity(0)),
        help="threads for each side's kernels (default: %(default)s)",
    )
    add("--repetitions", type=positive, help="timed runs per side (default: 11)")
    add("--functions", type=positive, help="functions to lower (default: 10000)")
    add("--chart", type=Path, help="an SVG file to draw kernels and models into")
    add(
        "--quick",
        action="store_true",
        help="tiny, uneven sizes: checks the results, but the times mean little",
    )
    return parser


def parse_arguments() -> tuple[list[str], Path | None, Harness]:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    sections = options.sections or (["kernels"] if options.kernel else list(SECTIONS))
    for section in sections:
        if section not in SECTIONS:
            parser.error(f"no section '{section}'; choose from {', '.join(SECTIONS)}")
    if options.chart and not CHARTED.intersection(sections):
        parser.error("--chart needs the section kernels or models")
    if options.chart and not options.chart.parent.is_dir():
        parser.error(f"--chart: there is no folder '{options.chart.parent}'")
    harness = Harness(
        build=options.build.resolve(),
        pocl=options.pocl and options.pocl.resolve(),
        llvm_bin=options.llvm_bin,
        compiler=(options.compiler or options.build / "bin/disc-compile").absolute(),
        kernel_filter=options.kernel,
        threads=options.threads,
        repetitions=options.repetitions or (1 if options.quick else 11),
        functions=options.functions or (100 if options.quick else 10_000),
        quick=options.quick,
    )
    return sections, options.chart, harness


def cpu_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        if key.strip() == "model name":
            return value.strip()
    return platform.machine()


def describe_machine(sections: list[str], harness: Harness) -> str:
    version = "not used"
    if NEED_POCL.intersection(sections):
        (record,) = harness.run_with_pocl("pocl-version")
        version = record["version"]
    return f"CPU: {cpu_name()}; threads: {harness.threads}; PoCL: {version}"


def main() -> int:
    sections, chart_file, harness = parse_arguments()
    failed, tables = False, []
    try:
        print(describe_machine(sections, harness), flush=True)
        if harness.quick:
            print("Quick run: the targets are not meant for these sizes.")
        for section in sections:
            table = SECTIONS[section](harness)
            tables.append(table)
            print(f"\n{table.render()}", flush=True)
            for failure in table.failures:
                print(f"error: {failure}", file=sys.stderr)
                failed = True
        if chart_file:
            chart_file.write_text(chart.draw([t for t in tables if t.speedups]))
    except (BenchmarkError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
