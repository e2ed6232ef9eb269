"""Stops `disc-lower-to-llvm` after every pass, and goes on from its text.

usage: resume.py FILE OPTIONS LIBRARY

The result must be that of one run. LIBRARY is then made with stock tools from a
third run, in which upstream's canonicalizer and CSE follow every pass.
"""

import difflib
import re
import subprocess
import sys
from pathlib import Path


def run(command, text=""):
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{command}\n{done.stderr[:4000]}")
    return done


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


def main(file, options, library):
    whole = run(
        ["disc-opt", file, f"--disc-lower-to-llvm={options}", "--dump-pass-pipeline"]
    )
    passes = split(whole.stderr[whole.stderr.index("builtin.module(") :])
    assert len(passes) > 10, passes

    printer = ["disc-opt", "--mlir-print-debuginfo"]
    # Upstream's own form of this op leaves out the location of the op in it.
    if "vector.mask" in Path(file).read_text():
        printer.append("--mlir-print-op-generic")
    text = run([*printer, file]).stdout
    for one in passes:
        text = run([*printer, f"--pass-pipeline={one}"], text).stdout
    resumed, expected = translate(text), translate(whole.stdout)
    if resumed != expected:
        texts = (re.split(r"\n|\\0A", code) for code in (expected, resumed))
        lines = [line[:200] for line in difflib.unified_diff(*texts, file, "resumed")]
        sys.exit("\n".join(lines[:40]))

    inner = [one.removeprefix("builtin.module(")[:-1] for one in passes]
    folded = ",canonicalize,cse,".join(inner)
    lowered = run(["disc-opt", file, f"--pass-pipeline=builtin.module({folded})"])
    # An entry may have the name of a function of the C library.
    hide = ["-passes=internalize,strip", "-internalize-public-api-list=disc_ral_module"]
    code = run(["opt", "-S", *hide], translate(lowered.stdout)).stdout
    run(
        ["clang", "-x", "ir", "-", "-O1", "-march=native", "-shared", "-fPIC"]
        + ["-Wno-override-module", "-rtlib=compiler-rt", "-lm", "-o", library],
        code,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
