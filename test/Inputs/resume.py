"""Stops `disc-lower-to-llvm` after every pass, and goes on from its text.

usage: resume.py FILE OPTIONS [LIBRARY]

The result must be that of one run. LIBRARY is then made from a third run, in
which upstream's canonicalizer and CSE follow every pass.
"""

import difflib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def run(command, text=""):
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{command}\n{done.stderr[:4000]}")
    return done


class Optimizer:
    """As disc-opt, whose start would take most of these tests' time."""

    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.server = subprocess.Popen(
            ["disc-ral-opt-server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __call__(self, flags, text):
        before, after = (Path(self.folder.name, name) for name in ("before", "after"))
        before.write_text(text)
        print(before, "-o", after, *flags, sep="\t", file=self.server.stdin, flush=True)
        if self.server.stdout.readline() != "0\n":
            sys.exit(f"disc-opt {flags} failed")
        return after.read_text()


def translate(text):
    return run(["mlir-translate", "--mlir-to-llvmir"], text).stdout


def split(pipeline):
    """Each pass of a textual pipeline, inside the anchors that it stands in."""
    passes, anchors, word, braces = [], [], "", 0
    for letter in pipeline:
        braces += (letter == "{") - (letter == "}")
        if braces or letter not in "(,)":
            word += letter
            continue
        word = word.strip()
        if letter == "(":
            anchors.append(word + "(")
        elif word:
            passes.append("".join(anchors) + word + ")" * len(anchors))
        if letter == ")":
            anchors.pop()
        word = ""
    return passes


def main(file, options, library=None):
    whole = run(
        ["disc-opt", file, f"--disc-lower-to-llvm={options}", "--dump-pass-pipeline"]
    )
    passes = split(whole.stderr[whole.stderr.index("builtin.module(") :])
    assert len(passes) > 10, passes

    optimize = Optimizer()
    printer = ["--mlir-print-debuginfo"]
    generic = [*printer, "--mlir-print-op-generic"]
    text = before = run(["disc-opt", *generic, file]).stdout
    for one in passes:
        after = optimize([*generic, f"--pass-pipeline={one}"], text)
        if after != before:
            # Upstream's own forms of these ops leave some locations out.
            is_lossy = re.search(r'"(scf.while|vector.mask|linalg.reduce)"', after)
            text = after if is_lossy else optimize(printer, after)
        before = after
    resumed, expected = translate(text), translate(whole.stdout)
    if resumed != expected:
        texts = (re.split(r"\n|\\0A", code) for code in (expected, resumed))
        lines = [line[:200] for line in difflib.unified_diff(*texts, file, "resumed")]
        sys.exit("\n".join(lines[:40]))

    if not library:
        return
    inner = [one.removeprefix("builtin.module(")[:-1] for one in passes]
    # Until it is normalised, a program has TOSA, which upstream folds wrongly.
    first = inner.index("disc-tensor-normalize")
    folded = ",".join([*inner[:first], ",canonicalize,cse,".join(inner[first:])])
    lowered = run(["disc-opt", file, f"--pass-pipeline=builtin.module({folded})"])
    with tempfile.TemporaryDirectory() as folder:
        run(["disc-compile", "-", "-o", folder, "--name", "folded"], lowered.stdout)
        shutil.copy(f"{folder}/libfolded.so", library)


if __name__ == "__main__":
    main(*sys.argv[1:])
