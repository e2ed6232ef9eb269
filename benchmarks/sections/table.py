"""A section's results, and how they are printed."""

import textwrap
from dataclasses import dataclass, field


@dataclass
class Table:
    title: str
    method: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)
    # Wrong results and benchmarks that did not run, but not missed targets.
    failures: list[str] = field(default_factory=list)
    # Lines that follow the rows.
    notes: list[str] = field(default_factory=list)
    # For the chart: how many times as long the peer takes.
    speedups: dict[str, float] = field(default_factory=dict)

    def add(self, *cells: str) -> None:
        self.rows.append([*cells, *[""] * (len(self.columns) - len(cells))])

    def render(self) -> str:
        widths = [
            max(map(len, column))
            for column in zip(self.columns, *self.rows, strict=True)
        ]
        method = textwrap.fill(self.method, 88, break_on_hyphens=False)
        lines = [self.title, method, ""]
        for row in [self.columns, ["-" * width for width in widths], *self.rows]:
            cells = [cell.rjust(width) for cell, width in zip(row, widths, strict=True)]
            cells[0] = row[0].ljust(widths[0])
            lines.append("  ".join(cells).rstrip())
        return "\n".join([*lines, "", *self.notes] if self.notes else lines)


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:.2f} {unit}"
    return f"{seconds / 1e-9:.2f} ns"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x"


def verdict(met: bool, valid: bool = True) -> str:
    """A time is `valid` if the results behind it were right."""
    if not valid:
        return "WRONG"
    return "met" if met else "missed"


def at_least(ratio: float, target: float, valid: bool = True) -> list[str]:
    """The cells for a ratio, its target and the verdict."""
    return [times(ratio), f">= {target:g}x", verdict(ratio >= target, valid)]


def at_most(ratio: float, target: float, valid: bool = True) -> list[str]:
    """The cells for a ratio, its target and the verdict."""
    return [times(ratio), f"<= {target:g}x", verdict(ratio <= target, valid)]
