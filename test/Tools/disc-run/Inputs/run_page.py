"""Runs the commands in a page's `console` blocks, and checks what they print.

In the page, "..." stands for any text, and a line of it for any lines.
"""

import re
import subprocess
import sys
from pathlib import Path

blocks = re.findall(r"```console\n(.*?)```", Path(sys.argv[1]).read_text(), re.DOTALL)
steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.MULTILINE)
for command, shown in steps:
    done = subprocess.run(
        command,
        shell=True,
        check=False,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    pattern = "".join(
        r"(?:.*\n)+"
        if line.strip() == "..."
        else ".+".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
    status = 1 if "error:" in shown else 0
    if not re.fullmatch(pattern, done.stdout) or done.returncode != status:
        sys.exit(f"$ {command}\n{done.stdout}status {done.returncode}, not:\n{shown}")
print(len(steps), "commands")
