"""The programs, sizes and peers of the two benchmarks of CUDA schedules."""

from collections.abc import Iterator

from . import attention, memory, order, products
from .case import Case, Scale


def kernels(scale: Scale) -> Iterator[Case]:
    for family in (memory, products, attention, order):
        yield from family.cases(scale)
