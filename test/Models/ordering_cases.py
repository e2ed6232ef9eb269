"""Scans, sorts and scatters against NumPy, at sizes that reach each of their kernels.

usage: ordering_cases.py BUNDLE DEVICE, for a bundle of `source()`
"""

import hashlib
import sys
from collections.abc import Iterator
from typing import Any

import disc_ral
import numpy as np
import pytest

TYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i1": "?", "i8": "i1", "i64": "i8"}
COMBINERS = {
    "add": np.add,
    "logaddexp": np.logaddexp,
    "max": np.maximum,
    "min": np.minimum,
    "mul": np.multiply,
    "umax": np.maximum,
}
SCANS = ["add f32", "add f16", "mul i64", "max f32", "min i8", "logaddexp f32"]
SORTS = ["descending f32", " f64", "unsigned i8", "descending i64"]
SCATTERS = [" f16", "add f32", "min i64", "umax i1"]

rng = np.random.default_rng(0)


def each(kind: str, variants: list[str]) -> Iterator[tuple[str, str, str]]:
    for variant in variants:
        how, element = variant.split(" ")
        yield f"{kind}_{how}_{element}", how, element


def source() -> str:
    functions = []

    def add(name: str, arguments: str, op: str, result: str) -> None:
        body = f"%y = disc_ral.{op}\nreturn %y : {result}"
        functions.append(f"func.func @{name}({arguments}) -> {result} {{ {body} }}")

    for name, how, element in each("scan", SCANS):
        cube = f"tensor<?x?x?x{element}>"
        add(name, f"%x: {cube}", f"scan {how} %x axis 1 : {cube}", cube)
    for name, how, element in each("sort", SORTS):
        rows, places = f"tensor<?x?x{element}>", "tensor<?x?xi64>"
        op = f"argsort {how} %x first %k : {rows} -> {places}"
        add(name, f"%x: {rows}, %k: index", op, places)
    for name, how, element in each("scatter", SCATTERS):
        cube, at = f"tensor<?x?x?x{element}>", "tensor<?xi64>"
        op = f"scatter {how} %new into %x[%at] axis 1 : {cube} into {cube}[{at}]"
        add(name, f"%x: {cube}, %at: {at}, %new: {cube}", op, cube)
    return "\n".join(functions)


def draw(element: str, shape: tuple[int, ...]) -> Any:
    """Floats are small whole numbers, whose sums are exact in any order."""
    dtype = np.dtype(TYPES[element])
    if dtype.kind == "i":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype) | 1
    return rng.integers(-2 * (element != "i1"), 3, shape).astype(dtype)


def sprinkle(x: Any, *values: float) -> None:
    if x.dtype.kind == "f" and x.size:
        for value in values * 2:
            x.flat[rng.integers(x.size)] = value


def check_scans(program: Any) -> None:
    rows = [(0, 5), (3, 0), (1, 1), (301, 3), (9, 33), (5, 129), (3, 1025), (2, 9001)]
    shapes = [(*row, 1) for row in rows] + [(2, 5, 0), (2, 7, 37), (2, 4500, 3)]
    for name, how, element in each("scan", SCANS):
        for shape in shapes:
            x = draw(element, shape)
            if how == "max":
                x += np.arange(shape[1])[:, None] // 50
                sprinkle(x[:, shape[1] // 2 :], np.nan)
            elif how == "logaddexp":
                x[:, :2] = -np.inf
            wide = x.astype("f8") if x.dtype.kind == "f" else x
            wanted = COMBINERS[how].accumulate(wide, 1, wide.dtype).astype(x.dtype)
            compare = np.testing.assert_array_equal
            if how == "logaddexp":
                compare = lambda *both: np.testing.assert_allclose(*both, 1e-5, 1e-6)  # noqa: E731
            compare(program[name](x), wanted)
    # A plain sum in f32 would be off by 1e-4 or more.
    for shape in ((1, 100_000, 1), (1, 50_000, 2)):
        x = np.full(shape, 0.1, "f4")
        wanted = x.cumsum(1, "f8")
        np.testing.assert_allclose(program["scan_add_f32"](x), wanted, 1e-6)
    x = np.array([[[-0.0], [np.inf], [1], [-np.inf], [1]]], "f4").repeat(2, 2)
    assert str(program["scan_add_f32"](x)[0, :, 1]) == "[-0. inf inf nan nan]"


def check_sorts(program: Any) -> None:
    sizes = [(0, 4, 2), (2, 0, 0), (2, 3, 0), (3, 1, 1), (700, 3, 3), (9, 65, 2)]
    sizes += [(2, 700, 700), (1, 2049, 2049), (2, 6500, 2500), (1, 9000, 300)]
    sizes += [(2, 2049, 1), (2, 10_241, 70)]
    for name, how, element in each("sort", SORTS):
        longer = [(1, 70_001, 50)] * (element == "f32")
        for rows, length, count in sizes + longer:
            x = draw(element, (rows, length))
            if x.dtype.kind == "f":
                x *= rng.integers(1, length // 8 + 2, x.shape) / np.float32(7)
            sprinkle(x, np.nan, -np.nan, np.inf, -np.inf, -0.0, 1e-40)
            keys = x.view("u1") if how == "unsigned" else x
            ranks = np.unique(keys, return_inverse=True)[1].reshape(x.shape)
            wanted = np.argsort(-ranks if how == "descending" else ranks, stable=True)
            np.testing.assert_array_equal(program[name](x, count), wanted[:, :count])
    for count, message in ((4, "fewer elements"), (-1, "negative")):
        with pytest.raises(disc_ral.ExecutionError, match=message):
            program["sort__f64"](np.zeros((2, 3)), count)


def check_scatters(program: Any) -> None:
    sizes = [(2, 3, 0, 2), (0, 3, 2, 2), (2, 5, 1, 3), (2, 5, 16, 3), (2, 9, 17, 35)]
    sizes += [(1, 3000, 2500, 1), (2, 3, 700, 2), (1, 1, 4097, 1)]
    for name, how, element in each("scatter", SCATTERS):
        for outer, slices, count, inner in sizes:
            x, at = (
                draw(element, (outer, slices, inner)),
                rng.integers(0, slices, count),
            )
            new, wanted = draw(element, (outer, count, inner)), x.copy()
            for number, index in enumerate(at):
                old, update = wanted[:, index], new[:, number]
                wanted[:, index] = COMBINERS[how](old, update) if how else update
            np.testing.assert_array_equal(program[name](x, at, new), wanted)
        bad = [(3, 2, 3), (3, 40, -1), (3, 40, 1 << 32), (0, 40, 0)]
        for slices, count, index in bad:
            at = np.zeros(count, "i8")
            at[1] = index
            x, new = (draw(element, (1, size, 2)) for size in (slices, count))
            with pytest.raises(disc_ral.ExecutionError, match=r":\d+:\d+.*an index"):
                program[name](x, at, new)
        with pytest.raises(disc_ral.ExecutionError, match="sizes do not match"):
            program[name](x, at[1:], new)


def print_roundings(program: Any) -> None:
    """Sums that come out otherwise in another order."""
    new, at = rng.normal(size=(1, 5000, 1)).astype("f4"), rng.integers(0, 9, 5000)
    sums = program["scatter_add_f32"](np.zeros((1, 9, 1), "f4"), at, new)
    np.testing.assert_allclose(sums.ravel(), np.bincount(at, new.ravel()), atol=1e-3)
    both = sums.tobytes() + program["scan_add_f32"](new).tobytes()
    print(hashlib.sha256(both).hexdigest())


if __name__ == "__main__":
    loaded = disc_ral.load(sys.argv[1], device=sys.argv[2])
    for check in (check_scans, check_sorts, check_scatters, print_roundings):
        check(loaded)
