"""Launches the kernels of kernels.cu from each image, rightly and wrongly.

usage: check_images.py IMAGE...
"""

import re
import subprocess
import sys
from pathlib import Path

MIXED = "%b : i8, %outer : !llvm.array<5 x i64>, %p : !llvm.ptr"
# The kernel, its operands, and a pattern for the error.
LAUNCHES = [
    ("mixed", MIXED + ", %i : i32", None),
    ("empty", "", None),
    ("large", "%large : !llvm.array<5000 x i32>, %p : !llvm.ptr", None),
    ("_Z7mangledi", "%i : i32", None),
    ("mixed", MIXED, "takes 4 parameters in its .*, but the launch passes 3"),
    ("mixed", MIXED + ", %n : index", "parameter 3 .* takes 4 bytes .* passes 8"),
    ("empty", "%i : i32", "takes 0 parameters"),
    ("large", "%i : i32, %p : !llvm.ptr", "parameter 0 .* takes 20000 bytes"),
    ("mangled", "%i : i32", "the (cubin|PTX) of @m has no kernel 'mangled'"),
]


def main():
    template = (Path(__file__).parent / "launch.mlir").read_text()
    for image in sys.argv[1:]:
        programs = [
            template.replace("<file>", image)
            .replace("<kernel>", kernel)
            .replace("<operands>", operands)
            for kernel, operands, _ in LAUNCHES
        ]
        done = subprocess.run(
            ["disc-opt", "--split-input-file", "--disc-ral-to-llvm"],
            input="// -----\n".join(programs),
            capture_output=True,
            text=True,
            check=False,
        )
        errors = re.findall("error: (.*)", done.stderr)
        wanted = [pattern for _, _, pattern in LAUNCHES if pattern]
        if len(errors) != len(wanted) or not all(map(re.search, wanted, errors)):
            sys.exit(f"{image}:\n{done.stderr[:4000]}")
        print(image, "is checked")


main()
