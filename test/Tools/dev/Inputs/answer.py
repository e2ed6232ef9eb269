"""usage: answer.py TEXT COMMAND...

Runs the command on a terminal, and types the text at its question. Prints what the
terminal showed, and exits with the command's status.
"""

import contextlib
import os
import pty
import sys

child, terminal = pty.fork()
if child == 0:
    os.execvp(sys.argv[2], sys.argv[2:])
shown = b""
with contextlib.suppress(OSError):
    while piece := os.read(terminal, 4096):
        shown += piece
        if shown.endswith(b"[y/N] "):
            os.write(terminal, sys.argv[1].encode() + b"\n")
sys.stdout.buffer.write(shown)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
