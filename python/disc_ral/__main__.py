"""Prints what a C or C++ build needs to link a saved bundle with this runtime."""

import argparse
import shlex
from pathlib import Path


def main() -> None:
    prefix = Path(__file__).absolute().parent
    libraries = [f"{prefix}/lib/libdisc_ral.a", "-lstdc++", "-lm", "-lpthread", "-ldl"]
    answers = {
        "--cflags": ("the compiler's flags", shlex.quote(f"-I{prefix}/include")),
        "--libs": ("the linker's flags", shlex.join(libraries)),
        "--prefix": ("the folder for CMAKE_PREFIX_PATH", str(prefix)),
    }
    parser = argparse.ArgumentParser(prog="python -m disc_ral", description=__doc__)
    for flag, (meaning, answer) in answers.items():
        parser.add_argument(
            flag, action="append_const", dest="answers", const=answer, help=meaning
        )
    chosen = parser.parse_args().answers
    if not chosen:
        parser.error(f"choose among {', '.join(answers)}")
    print(*chosen)


if __name__ == "__main__":
    main()
