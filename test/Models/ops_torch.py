"""Runs a sample of PyTorch's OpInfo cases through `from_torch`, or `torch.compile`.

Without names it runs every op, and updates docs/ops.md if none is wrong.
"""

import argparse
import faulthandler
import itertools
import linecache
import math
import re
import sys
import warnings
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial

import disc_ral
import ops_page
import torch
from torch._subclasses import FakeTensorMode
from torch.utils._pytree import tree_flatten, tree_leaves

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from torch.testing._internal import common_methods_invocations as opinfo

DTYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f64": torch.float64,
    "u8": torch.uint8,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "bool": torch.bool,
}
# Each op takes its turn with one type of each group.
GROUPS = ["f32"], ["f16", "bf16"], ["u8"], ["i8", "i64", "bool", "f64", "i32", "i16"]
# Private, random, without defined values, or on types that no entry has.
LEFT_OUT = re.compile(
    r"_(?!_)|.*\._|jiterator|sparse|to_sparse|fft\.|i?stft|c(float|double|half)$"
    r"|.*(empty|rand|dropout|backward|bernoulli|multinomial|rrelu|fractional|lowrank)"
    r"|(normal|uniform|cauchy|exponential|geometric|log_normal|resize_|resize_as_)\b"
)
# These meet NaNs and infinities too, like every pointwise op and reduction.
ORDERING = re.compile(
    r"(max|min|aminmax|sort|msort|argsort|topk|kthvalue|median|where|clamp|logsumexp"
    r"|(log)?cum\w+|(log_)?softmax|scatter_reduce|nn\.functional\.max_pool\w+)\b"
)
# PyTorch does not say which of several equal elements these pick.
ANY_OF_EQUALS = re.compile(r"(topk|kthvalue|median)\b")
REALS = [0.0, -0.0, 0.1, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, -3.0, 30.0, 120.0, -120.0]
REALS += [math.inf, -math.inf, math.nan]
ROUNDS = 8
BATCH = 20
FILE = "<cases>"


@dataclass
class Case:
    op: object
    dtype: str
    sample: object
    verdict: str = ""
    detail: str = ""

    def __post_init__(self):
        given = self.sample.input, self.sample.args, self.sample.kwargs
        self.leaves, self.structure = tree_flatten(given)
        self.tensors = [
            x.contiguous().clone() for x in self.leaves if torch.is_tensor(x)
        ]

    def __str__(self):
        shown = [
            f"{x.dtype}{list(x.shape)}"[6:] if torch.is_tensor(x) else x
            for x in self.leaves
        ]
        return f"{self.op.full_name} {self.dtype} {self.structure.unflatten(shown)}"

    def arrange(self, tensors):
        rest = iter(tensors)
        leaves = [next(rest) if torch.is_tensor(x) else x for x in self.leaves]
        first, args, kwargs = self.structure.unflatten(leaves)
        return (first, *args), kwargs

    def select(self, results):
        results = [result for result in tree_leaves(results) if result is not None]
        return results[:1] if ANY_OF_EQUALS.match(self.op.name) else results

    def call(self, tensors):
        args, kwargs = self.arrange(tensors)
        return self.select(self.op(*args, **kwargs))

    def is_exportable(self):
        """Also false if the op changes its inputs, or has types that no entry has."""
        try:
            copies = [tensor.clone() for tensor in self.tensors]
            results = self.call(copies)
            with FakeTensorMode(allow_non_fake_inputs=True) as mode:
                self.call([mode.from_tensor(tensor) for tensor in self.tensors])
            return (
                len(results) > 0
                and all(map(is_close, copies, self.tensors))
                and all(
                    x.dtype in DTYPES.values() and x.layout == torch.strided
                    for x in (*copies, *results)
                )
            )
        except Exception:
            return False

    def with_edge_values(self):
        """The sample's own values are small, and are never a NaN."""
        kinds = opinfo.UnaryUfuncInfo, opinfo.BinaryUfuncInfo, opinfo.ReductionOpInfo
        takes_any = isinstance(self.op, kinds) or ORDERING.match(self.op.name)

        if self.op.name in ("bucketize", "searchsorted"):
            return self.tensors

        def vary(x):
            if x.dtype != DTYPES[self.dtype] or x.dtype == torch.bool:
                return x
            if x.is_floating_point():
                edges = REALS if takes_any else []
            elif takes_any or x.dtype != torch.int64:
                low, high = torch.iinfo(x.dtype).min, torch.iinfo(x.dtype).max
                edges = [0, 1, 7, high, high - 55, high // 2 + 1, low + 1, max(low, -3)]
            else:
                edges = []
            if not edges:
                return x
            picks = torch.tensor(edges, dtype=x.dtype)[
                torch.randint(len(edges), x.shape)
            ]
            return torch.where(torch.rand(x.shape) < 0.4, picks, x)

        varied = [vary(tensor) for tensor in self.tensors]
        try:
            self.call(varied)
        except Exception:
            return self.tensors
        return varied


def find_cases(names, every_dtype):
    for op in opinfo.op_db:
        if op.name not in names if names else LEFT_OUT.match(op.full_name):
            continue
        seed = zlib.crc32(op.full_name.encode())
        has = [n for n, dtype in DTYPES.items() if op.supports_dtype(dtype, "cpu")]
        groups = [[name for name in group if name in has] for group in GROUPS]
        turns = [group[seed % len(group)] for group in groups if group]
        for turn, dtype in enumerate(has if every_dtype else turns):
            torch.manual_seed(seed)
            samples = itertools.islice(op.sample_inputs("cpu", DTYPES[dtype]), 60)
            cases = [Case(op, dtype, sample) for sample in samples]
            order = torch.randperm(len(cases), generator=torch.manual_seed(seed + turn))
            cases = [cases[i] for i in order]
            if dtype in ("f32", "u8"):
                cases.sort(key=lambda case: sum(x.numel() for x in case.tensors) < 5)
            yield from itertools.islice(filter(Case.is_exportable, cases[:4]), 1)


def export(cases):
    """A module that has each case on a line of its own, by which errors name it."""
    lines = ["def forward(self, inputs): return [\n"]
    lines += [f"cases[{i}].call(inputs[{i}]),\n" for i in range(len(cases))] + ["]\n"]
    linecache.cache[FILE] = 0, None, lines, FILE
    scope = {"cases": cases}
    exec(compile("".join(lines), FILE, "exec"), scope)
    module = type("Cases", (torch.nn.Module,), {"forward": scope["forward"]})()
    inputs = [[tensor.clone() for tensor in case.tensors] for case in cases]
    program = disc_ral.from_torch(module, (inputs,), cache=False)
    return lambda inputs: program(*tree_leaves(inputs))


def compile_with_dynamo(way, cases):
    """A case whose op stays in PyTorch is right too."""
    functions = [case.op.op for case in cases]

    def forward(calls, counter):
        if way == "stateful":
            counter += 1
        return [functions[i](*args, **kwargs) for i, (args, kwargs) in enumerate(calls)]

    def program(inputs):
        calls = [case.arrange(x) for case, x in zip(cases, inputs, strict=True)]
        results = compiled(calls, torch.zeros(1))
        return [case.select(y) for case, y in zip(cases, results, strict=True)]

    torch.compiler.reset()
    compiled = torch.compile(
        forward, backend="disc_ral", dynamic=way == "dynamic", options={"cache": False}
    )
    return program


def is_close(actual, expected):
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return False
    if not expected.is_floating_point():
        return torch.equal(actual, expected)
    error = {torch.float16: 4e-3, torch.bfloat16: 3e-2, torch.float32: 1e-4}
    relative = error.get(expected.dtype, 1e-7)
    finite = expected[expected.isfinite()].abs().double()
    scale = max(float(finite.median()), 0.1) if finite.numel() else 0
    pair = actual.double(), expected.double()
    return torch.allclose(*pair, relative, relative * scale, equal_nan=True)


def compare(case, tensors, actual):
    expected = case.call(tensors)
    if all(map(is_close, actual, expected)):
        return
    # Where PyTorch rounds on the way, its answer in doubles is as right.
    try:
        wide = case.call([x.double() if x.is_floating_point() else x for x in tensors])
        exact = [x.to(like.dtype) for x, like in zip(wide, expected, strict=True)]
        if all(map(is_close, actual, exact)):
            return
    except RuntimeError:
        pass
    ours, theirs = next(
        p for p in zip(actual, expected, strict=True) if not is_close(*p)
    )
    case.verdict = "wrong"
    case.detail = (
        f"{ours.dtype}{list(ours.shape)}, not {theirs.dtype}{list(theirs.shape)}"
    )
    if ours.shape == theirs.shape and ours.dtype == theirs.dtype:
        gap = (ours.double() - theirs.double()).abs().nan_to_num(0)
        at = (gap + 1e9 * (ours.isnan() != theirs.isnan())).argmax()
        given = [x.flatten()[at].item() for x in tensors if x.shape == ours.shape]
        case.detail = f"{ours.flatten()[at]}, not {theirs.flatten()[at]}, for {given}"


def check(program, cases):
    torch.manual_seed(0)
    counts = [len(case.call(case.tensors)) for case in cases]
    for turn in range(ROUNDS):
        inputs = [case.with_edge_values() if turn else case.tensors for case in cases]
        results = iter(tree_leaves(program(inputs)))
        for case, tensors, count in zip(cases, inputs, counts, strict=True):
            actual = [torch.from_dlpack(next(results)) for _ in range(count)]
            if case.verdict != "wrong":
                compare(case, tensors, actual)
    for case in cases:
        case.verdict = case.verdict or "right"


def run(cases, build):
    while cases := [case for case in cases if not case.verdict]:
        faulthandler.dump_traceback_later(1200, exit=True)
        try:
            check(build(cases), cases)
        except Exception as error:
            # A refusal is the importer's own, and has the user's op and line.
            is_refusal = isinstance(error, disc_ral.CompileError)
            places = re.findall(rf"^(?:.*?){FILE}:(\d+):(.*)", str(error), re.MULTILINE)
            if not places and len(cases) > 1:
                run(cases[: len(cases) // 2], build)
                continue
            for line, message in places or [(2, repr(error))]:
                case = cases[int(line) - 2]
                is_clean = is_refusal and re.search("the op '.*' is not supp", message)
                is_clean = is_clean and "crashed" not in message
                case.verdict = "refused" if is_clean else "failed"
                case.detail = message[:400]
        finally:
            faulthandler.cancel_dump_traceback_later()


def run_all(cases, show=(), build=export):
    done = []
    while batch := list(itertools.islice(cases, BATCH)):
        run(batch, build)
        done += batch
        for case in batch:
            if case.verdict in show:
                print(f"{case.verdict}: {case}: {case.detail}", flush=True)
    return done


def write_page(cases):
    verdicts = defaultdict(list)
    for case in cases:
        verdicts[case.op.name.removeprefix("nn.functional.")].append(case.verdict)
    rows = defaultdict(list)
    for name, found in sorted(verdicts.items()):
        rows["right" in found, "refused" in found].append(name)
    titles = {(1, 0): "Right", (1, 1): "Partly refused", (0, 1): "Refused"}
    count = Counter(case.verdict for case in cases)
    ops_page.write_section(
        "PyTorch",
        f"Of {len(cases):,} cases from the `OpInfo` operators of PyTorch "
        f"{torch.__version__.partition('+')[0]}, {count['right']:,} are right and "
        f"{count['refused']} are refused. Each operator runs in `float32`, a half "
        "type, `uint8` and one other type, as far as it has them, on a sample's "
        "values and on edge values. Random, sparse, complex and in-place operators "
        "are left out, like those whose shapes depend on their values. Names from "
        "`torch.nn.functional` have no prefix.",
        "| Cases | Ops | Names |\n|---|---|---|\n"
        + "\n".join(
            f"| {title} | {len(rows[key])} | `{' '.join(rows[key])}` |"
            for key, title in titles.items()
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="such as sum or nn.functional.gelu")
    parser.add_argument("--every-dtype", action="store_true", help="not just four")
    parser.add_argument(
        "--compile",
        choices=["static", "dynamic", "stateful"],
        help="through torch.compile; a stateful graph goes by way of AOTAutograd",
    )
    options = parser.parse_args()
    if unknown := set(options.names) - {op.name for op in opinfo.op_db}:
        parser.error(f"there is no op {min(unknown)}")
    warnings.simplefilter("ignore")
    torch.set_grad_enabled(False)
    found = find_cases(options.names, options.every_dtype)
    build = partial(compile_with_dynamo, options.compile) if options.compile else export
    cases = run_all(found, ("wrong", "failed", "refused"), build)
    count = Counter(case.verdict for case in cases)
    print(dict(count))
    if count["wrong"] or count["failed"]:
        sys.exit(1)
    if not (options.names or options.every_dtype or options.compile):
        write_page(cases)


if __name__ == "__main__":
    main()
