"""Launches the tools, and says what to install if they cannot start.

It is outside the package so that launching does not import NumPy.
"""

import os
import signal
import subprocess
import sys

_ABSENT = """\
this is the small wheel of disc-ral, which only loads and runs bundles, and has no \
{name}.
To compile, install the full wheel, whose version lacks "+runtime", in its place."""


def bundled(name: str) -> str:
    """Where the package keeps the tool `name`, if it has it."""
    folder = os.path.dirname(os.path.abspath(__file__))
    return os.path.join(folder, "disc_ral", "bin", name)


def _has_own_llvm() -> bool:
    return os.path.exists(bundled("../lib/disc-ral-private/libdisc_ral_llvm.so"))


def find_obstacle(path: str) -> str | None:
    """Why the tool at `path` cannot start, with the remedy; None if it can."""
    name = os.path.basename(path)
    if not os.path.exists(path):
        return _ABSENT.format(name=name)
    if path == bundled(name) and _has_own_llvm():
        return None
    # The dynamic loader then lists the libraries, and runs nothing.
    listing = subprocess.run(
        [path, "--version"],
        env={**os.environ, "LD_TRACE_LOADED_OBJECTS": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    ).stdout
    missing = {line.split()[0] for line in listing.splitlines() if "not found" in line}
    if not missing:
        return None
    return f"{name} cannot start until you install {', '.join(sorted(missing))}"


def _launch(name: str, needs: str | None) -> None:
    path = bundled(name)
    if needs and (obstacle := find_obstacle(bundled(needs))):
        sys.exit(f"{name}: error: {obstacle}")
    # Python ignores these, and the tool would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(path, [path, *sys.argv[1:]])


def disc_compile() -> None:
    _launch("disc-compile", "disc-compile")


def disc_opt() -> None:
    flags = [word.partition("=")[0].lstrip("-") for word in sys.argv[1:]]
    if {"load-dialect-plugin", "load-pass-plugin"} & {*flags} and _has_own_llvm():
        sys.exit(
            "disc-opt: error: a plugin cannot share the wheel's private copy of MLIR; "
            "use a disc-opt that is built with CMake"
        )
    _launch("disc-opt", "disc-opt")


def disc_run() -> None:
    compiles = any(a == "-" or a.endswith((".mlir", ".mlirbc")) for a in sys.argv[1:])
    _launch("disc-run", "disc-compile" if compiles else None)
