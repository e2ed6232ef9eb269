"""Runs a command on a terminal, and prints what that was sent, with escapes spelt."""

import contextlib
import os
import pty
import subprocess
import sys

reader, writer = pty.openpty()
shown = b""
with subprocess.Popen(sys.argv[1:], stdout=writer, stderr=writer) as process:
    os.close(writer)
    with contextlib.suppress(OSError):
        while chunk := os.read(reader, 4096):
            shown += chunk
print(repr(shown))
sys.exit(process.returncode)
