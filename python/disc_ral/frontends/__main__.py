"""Compiles an ONNX model into a bundle. Other flags go to disc-compile."""

import argparse
import sys

from .._errors import Error
from . import from_onnx


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="disc-compile-onnx", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("model", help="the .onnx file")
    parser.add_argument("-o", required=True, metavar="DIR", help="the bundle's folder")
    parser.add_argument("--name", metavar="N", help="by default, the file's stem")
    known, flags = parser.parse_known_args()
    try:
        from_onnx(known.model, name=known.name, flags=flags, cache=False).save(known.o)
    except (Error, ImportError, OSError, ValueError) as error:
        message = str(error)
        sys.exit(
            message if "error: " in message else f"{parser.prog}: error: {message}"
        )
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
