"""The CUDA schedules, as the stand-in driver counts them, beside CUDA C++."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import gpu_cases
from gpu_cases.case import Case, Kind, Scale
from gpu_cases.linalg import BYTES
from gpu_cases.plan import CompileError, Compiler

from .counts import SECTOR, Cost, count
from .harness import BenchmarkError, Harness
from .table import Table

METHOD = (
    "Proxies for speed, as ours/peer's: counts of the stand-in driver, summed over an "
    "op's launches, and what ptxas reports for sm_80. The peer is CUDA C++ and CUB, "
    "and our results must match its. 'sectors' is the bytes of the sectors that warps "
    "touch over the bytes that must move (at most 1.15 if memory bounds the op); "
    "'cached' counts a block's reads of a sector once. Such an op needs 512 warps for "
    "1M elements and 2048 for 4M. A product needs 32 multiply-adds for each element "
    "that it loads ('reuse'), and 90% of them on tensor cores unless it is in f32. "
    "Attention's memory must grow no faster than its length: 'growth' is their ratio "
    "since the row above, at most 1.25. No op may have spills or f64, or conflicts in "
    "5% of its shared accesses. 'width' is the widest global access, in bits."
)
FORMATS = {
    "launches": "{:.0f}",
    "sectors": "{:.2f}",
    "cached": "{:.2f}",
    "warps": "{:.0f}",
    "reuse": "{:.1f}",
    "tensor": "{:.0%}",
    "MiB": "{:.2f}",
    "growth": "{:.2f}",
    "conflicts": "{:.1%}",
    "spills": "{:.0f}",
    "f64": "{:.0f}",
    "registers": "{:.0f}",
    "k instr.": "{:.0f}",
    "width": "{:.0f}",
}

Figures = dict[str, float]


@dataclass(frozen=True)
class Target:
    column: str
    limit: float
    is_most: bool = True

    def is_met(self, figures: Figures) -> bool:
        figure = figures[self.column]
        return figure <= self.limit if self.is_most else figure >= self.limit


def find_figures(case: Case, cost: Cost) -> Figures:
    counts = cost.counts
    sectors = case.least_bytes / SECTOR
    figures: Figures = {
        "launches": cost.launches,
        "sectors": (counts["sectors_read"] + counts["sectors_written"]) / sectors,
        "cached": (counts["block_sectors_read"] + counts["sectors_written"]) / sectors,
        "warps": counts["warps"],
        "conflicts": counts["bank_conflicts"] / max(counts["shared_accesses"], 1),
        "spills": sum(code.spilled_bytes for code in cost.kernels),
        "f64": sum(code.f64_instructions for code in cost.kernels),
        "registers": max((code.registers for code in cost.kernels), default=0),
        "k instr.": counts["instructions"] / 1000,
        "width": 8 * cost.widest_access,
    }
    if needed := case.multiply_adds:
        # Those on padding are not useful, and not all others are an `fma`.
        loaded = counts["sectors_read"] * SECTOR / BYTES[case.element]
        tensor = min(counts["tensor_multiply_adds"], needed)
        figures["reuse"] = needed / loaded if loaded else 0
        figures["tensor"] = tensor / max(tensor + counts["multiply_adds"], needed)
    if case.kind is Kind.ATTENTION:
        figures["MiB"] = cost.peak_bytes / 2**20
    return figures


def find_targets(case: Case, figures: Figures) -> list[Target]:
    targets = [Target("launches", 1, is_most=False), Target("conflicts", 0.05)]
    targets += [Target("spills", 0), Target("f64", 0)]
    if case.kind is Kind.MEMORY:
        elements = max(x.count for x in case.tensors)
        warps = 2048 if elements >= 4e6 else 512 if elements >= 1e6 else 1
        targets += [Target("sectors", 1.15), Target("warps", warps, is_most=False)]
    if case.kind is Kind.PRODUCT:
        targets.append(Target("reuse", 32, is_most=False))
        if case.element != "f32" or case.tf32:
            targets.append(Target("tensor", 0.9, is_most=False))
    if "growth" in figures:
        targets.append(Target("growth", 1.25))
    return targets


def add_worst(table: Table, judged: list[tuple[Case, Target, Figures]]) -> None:
    """For each column with a target, our figure that is worst against its own."""

    def distance(one: tuple[Case, Target, Figures]) -> float:
        _, target, figures = one
        figure = figures[target.column]
        return figure - target.limit if target.is_most else -figure / target.limit

    for column, style in FORMATS.items():
        if ones := [one for one in judged if one[1].column == column]:
            case, target, figures = max(ones, key=distance)
            met = sum(one[1].is_met(one[2]) for one in ones)
            table.notes.append(
                f"{column}: {met} of {len(ones)} meet the target; the worst is "
                f"{style.format(figures[column])} against "
                f"{style.format(target.limit)}, in {case.name}"
            )


def add_rows(
    table: Table, harness: Harness, compiler: Compiler, cases: list[Case]
) -> None:
    judged = []
    # For each family of attention, the last MiB for each element of the result.
    densities: dict[tuple[str, int], float] = {}
    for number, case in enumerate(cases, 1):
        if sys.stderr.isatty():
            print(
                f"\r{number}/{len(cases)} {case.name}\033[K\r", end="", file=sys.stderr
            )
        try:
            sides = [
                find_figures(case, cost) for cost in count(harness, compiler, case)
            ]
        except (BenchmarkError, CompileError) as error:
            table.failures.append(f"schedules: {case.name}: {error}")
            table.add(case.name, "FAILED")
            continue
        for side, figures in enumerate(sides if case.kind is Kind.ATTENTION else []):
            density = figures["MiB"] / case.results[0].count
            if before := densities.get((case.family, side)):
                figures["growth"] = density / before
            densities[case.family, side] = density
        targets = find_targets(case, sides[0])
        judged += [(case, target, sides[0]) for target in targets]
        missed = [target.column for target in targets if not target.is_met(sides[0])]
        cells = [
            "/".join(style.format(side[column]) for side in sides if column in side)
            for column, style in FORMATS.items()
        ]
        table.add(case.name, f"missed {','.join(missed)}" if missed else "met", *cells)
    add_worst(table, judged)


def measure(harness: Harness) -> Table:
    cases = gpu_cases.kernels(Scale.TINY if harness.quick else Scale.COUNTED)
    chosen = [case for case in cases if harness.kernel_filter in case.name]
    if not chosen:
        raise BenchmarkError(f"no case of schedules has '{harness.kernel_filter}'")
    table = Table("CUDA schedules", METHOD, ["case", "verdict", *FORMATS])
    flags = ["--device=cuda", "--cuda-arch=sm_80", "--vendor-libraries=none"]
    with tempfile.TemporaryDirectory() as folder:
        add_rows(
            table, harness, Compiler(harness.compiler, Path(folder), flags), chosen
        )
    return table
