"""Prints a program of the scaling benchmark, with its result in a CHECK line."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[4] / "benchmarks"))
from sections import scaled_programs

program = getattr(scaled_programs, sys.argv[1])(int(sys.argv[2]))
print(f"// CHECK: i32={program.result}{{{{$}}}}")
print(*program.text, sep="")
