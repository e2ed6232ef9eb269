"""Checks docs/gpu-ops.md against MLIR's ops and against what compiles."""

import json
import pathlib
import re
import shutil
import subprocess
import sys

SPARSE = """
func.func @main(%x: memref<4xf32>, %n: index) {
  %start = gpu.wait async
  %handle, %made = gpu.create_dn_tensor async [%start] %x, %n : index into memref<4xf32>
  return
}"""


def run(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True)


def read_table(page):
    table = {}
    for names, cpu, cuda in re.findall(r"^\| (`.*?) \| (\w+) \| (\w+) \|", page, re.M):
        for name in re.findall(r"`(\w+)`", names):
            table[name] = {"cpu": cpu == "Yes", "cuda": cuda == "Yes"}
    return table


def read_dialect():
    """Maps each op to whether it has a handle of the sparse library."""
    include = pathlib.Path(shutil.which("mlir-tblgen")).parent.parent / "include"
    source = include / "mlir/Dialect/GPU/IR/GPUOps.td"
    records = json.loads(
        run("llvm-tblgen", "-I", include, "--dump-json", source).stdout
    )

    def is_sparse(op):
        values = op["arguments"]["args"] + op["results"]["args"]
        names = [value["def"] for value, _ in values]
        wrapped = [records[name].get("constraint") for name in names]
        return "GPU_Sparse" in str([names, wrapped])

    ops = [records[name] for name in records["!instanceof"]["Op"]]
    return {op["opName"]: is_sparse(op) for op in ops}


def find_compiled(programs, device):
    """The ops of the programs that compile for `device`."""
    ops = set()
    for program in programs:
        if device == "cpu" and "// DEVICE: cuda" in program.read_text():
            continue
        # disc-opt verifies after every pass, as the packed suite does not.
        lowered = run("disc-opt", program, f"--disc-lower-to-llvm=devices={device}")
        if "is precompiled, so it cannot run" in lowered.stderr:
            continue
        assert lowered.returncode == 0, lowered.stderr
        generic = run("disc-opt", program, "--mlir-print-op-generic").stdout
        ops |= set(re.findall(r'"gpu\.(\w+)"\(', generic))
    return ops


root = pathlib.Path(sys.argv[1])
table = read_table((root / "docs/gpu-ops.md").read_text())
dialect = read_dialect()
assert set(table) == set(dialect), set(table) ^ set(dialect)

# These are the programs that the other tests run.
programs = [*root.glob("test/Conformance/Programs/*.mlir")]
programs += root.glob("test/Integration/*.mlir")
programs.append(root / "test/Integration/Inputs/precompiled.mlir")
for device in ("cpu", "cuda"):
    claimed = {op for op, devices in table.items() if devices[device]}
    compiled = find_compiled(programs, device)
    assert claimed == compiled, (device, claimed ^ compiled)
    refusal = run("disc-opt", f"--disc-lower-to-llvm=devices={device}", text=SPARSE)
    assert "one of the sparse library ops" in refusal.stderr, refusal.stderr

# The compiler refuses those ops by their handles' types.
for op, is_sparse in dialect.items():
    assert is_sparse == (not any(table[op].values())), op
