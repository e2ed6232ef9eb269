"""Runs the node tests of the installed `onnx` package through `from_onnx`.

Without names it runs them all, and updates docs/ops.md if none is at fault.
"""

import argparse
import importlib
import multiprocessing
import re
import signal
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import disc_ral
import ml_dtypes
import numpy as np
import onnx
import ops_page
from onnx.backend.test.case import node
from onnx.reference import ReferenceEvaluator

ORDINARY = ["BOOL", "FLOAT16", "BFLOAT16", "FLOAT", "DOUBLE"]
ORDINARY += [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
SECONDS = 300
RIGHT, REFUSED = "right", "refused"
# The case expects an op's result of its expansion, which rounds at other places.
AS_REFERENCE = "as the reference"
NAMED = re.compile(r"(the op '.+', in the node .*?'|in its (in|out)put '.*?')[:,] (.*)")


def find_cases(names):
    """The package makes its cases as it imports them, from a module for each op."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if not names:
            return node.collect_testcases()
        for name in names:
            importlib.import_module(f"{node.__name__}.{name}")
    return node._NodeTestCases


def is_ordinary(case):
    return all(
        onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type) in ORDINARY
        for value in (*case.model.graph.input, *case.model.graph.output)
    )


def to_array(value):
    is_proto = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_proto else np.asarray(value)


def find_difference(case, results, expected):
    """With the case's tolerances, or the two ULPs that ONNX allows a bfloat16."""
    for actual, wanted in zip(results, map(to_array, expected), strict=True):
        if (actual.dtype, actual.shape) != (wanted.dtype, wanted.shape):
            return f"{actual.dtype}{actual.shape} for {wanted.dtype}{wanted.shape}"
        same = actual == wanted
        if wanted.dtype.kind not in "biu":
            rtol = max(case.rtol, 2 * float(ml_dtypes.finfo(wanted.dtype).eps))
            a, b = actual.astype(float), wanted.astype(float)
            same = np.isclose(a, b, rtol, case.atol, equal_nan=True)
        if not same.all():
            return f"{actual[~same][:4]} for {wanted[~same][:4]}"
    return None


def judge(case):
    """Returns a verdict, and what there is to say about it."""
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(case.model, path := Path(folder, "case.onnx"))
        try:
            program = disc_ral.from_onnx(path)
        except disc_ral.CompileError as error:
            named = NAMED.search(str(error))
            return (REFUSED, named[3]) if named else ("unnamed", str(error))
    verdict = RIGHT
    for given, expected in case.data_sets:
        inputs = [*map(to_array, given)]
        try:
            results = program(*inputs)
        except disc_ral.ExecutionError as error:
            reason = re.search(r"[^:]* is not supported", str(error))
            return (REFUSED, reason[0].strip()) if reason else ("failed", str(error))
        results = results if isinstance(results, tuple) else [results]
        if difference := find_difference(case, results, expected):
            if "_expanded" not in case.name:
                return "wrong", difference
            names = [value.name for value in case.model.graph.input]
            feeds = dict(zip(names, inputs, strict=True))
            expected = ReferenceEvaluator(case.model).run(None, feeds)
            if find_difference(case, results, expected):
                return "wrong", difference
            verdict = AS_REFERENCE
    return verdict, ""


def judge_apart(case):
    """A crash or a hang ends only the case."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)

    def work():
        signal.alarm(SECONDS)
        writer.send(judge(case))

    process = context.Process(target=work)
    process.start()
    writer.close()
    try:
        return reader.recv()
    except EOFError:
        process.join()
        return "hung" if process.exitcode == -signal.SIGALRM else "crashed", ""
    finally:
        process.join()


def write_page(outcomes):
    by_op, totals = defaultdict(list), Counter()
    ops = {case.name: case.model.graph.node[-1].op_type for case, *_ in outcomes}
    for case, verdict, reason in outcomes:
        if is_ordinary(case):
            by_op[ops[case.name.partition("_expanded")[0]]].append((verdict, reason))
            totals[verdict] += 1
    whole, absent, rows = (
        [],
        [],
        ["| Op | Right | Refused | Because |", "|---" * 4 + "|"],
    )
    for op, cases in sorted(by_op.items()):
        reasons = [reason for verdict, reason in cases if verdict == REFUSED]
        if not reasons or len(reasons) == len(cases):
            (absent if reasons else whole).append(f"`{op}`")
            continue
        because = "; ".join(sorted(set(reasons)))
        counts = f"{len(cases) - len(reasons)} | {len(reasons)}"
        rows.append(f"| `{op}` | {counts} | {because[0].upper()}{because[1:]} |")
    count, right = totals.total(), totals[RIGHT]
    ops_page.write_section(
        "ONNX",
        f"ONNX {onnx.__version__} has {count:,} node tests on ordinary tensors. Of "
        f"these, {right:,} ({right / count:.1%}) give the expected result, within "
        "the test's tolerance or two units in the last place, and "
        f"{totals[REFUSED]} are refused. The other {totals[AS_REFERENCE]} expect an "
        "op's result from its expansion, which rounds more often; they give what "
        "ONNX's reference evaluator gives for that graph. The "
        f"{len(outcomes) - count} tests that take or return other types, such as "
        "strings, sequences and floats of 8 bits, are refused.",
        f"Every test is right for {', '.join(whole)}.",
        "\n".join(rows),
        f"Every test is refused for {', '.join(absent)}.",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"modules of {node.__name__}")
    names, outcomes = parser.parse_args().names, []
    # Each case would import it again.
    importlib.import_module("disc_ral.frontends._onnx")
    for case in find_cases(names):
        verdict, detail = judge_apart(case)
        outcomes.append((case, verdict, detail))
        if verdict not in (RIGHT, REFUSED):
            print(f"{case.name}: {verdict} {detail}", flush=True)
    verdicts = Counter(verdict for _, verdict, _ in outcomes)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    if verdicts.keys() - {RIGHT, REFUSED, AS_REFERENCE}:
        sys.exit(1)
    if not names:
        write_page(outcomes)


if __name__ == "__main__":
    main()
