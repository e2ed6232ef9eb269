"""Runs the cases in a file's comments, on the latest public function.

usage: failures.py FILE COMMAND...

`// GIVES OUTPUT: INPUT...` must print that, and `// FAILS TEXT: INPUT...` must fail
with a message that has that text and names the next line of code.
"""

import re
import subprocess
import sys
from pathlib import Path

file, *command = sys.argv[1:]
lines = Path(file).read_text().splitlines()
verdicts = []
for number, line in enumerate(lines, 1):
    if function := re.match(r"func.func @(\w+)", line):
        entry = function[1]
    if not (case := re.search(r"// (GIVES|FAILS) (.*): (.*)", line)):
        continue
    inputs = [f"--input={value}" for value in case[3].split()]
    done = subprocess.run(
        [*command, "--entry", entry, *inputs], capture_output=True, text=True
    )
    if case[1] == "GIVES":
        verdicts.append((done.returncode, done.stdout.split()) == (0, case[2].split()))
    else:
        op = next(i for i in range(number, len(lines)) if "//" not in lines[i]) + 1
        message = rf"{Path(file).name}:{op}:\d+: .*{case[2]}"
        verdicts.append(done.returncode == 1 and re.search(message, done.stderr))
    if not verdicts[-1]:
        print(f"line {number}: status {done.returncode}: {done.stdout}{done.stderr}")
sys.exit(not (verdicts and all(verdicts)))
