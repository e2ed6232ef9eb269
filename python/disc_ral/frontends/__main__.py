"""Compiles an ONNX model into a bundle. Other flags go to disc-compile."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._bundle import FileNames
from .._errors import Error
from . import from_onnx
from ._onnx_snapshot import describe_external, find_tensors


class _Once(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            raise ValueError(
                f"{option_string} takes one value, but is given more than once"
            )
        setattr(namespace, self.dest, values)


def _find_files(model: Path, folder: Path, name: str) -> Iterator[Path]:
    """Those that are read or saved here, and that disc-compile never sees."""
    yield model
    yield from (folder / file for file in FileNames.of(name))
    # The import says what is wrong with the model.
    with suppress(Exception):
        import onnx

        loaded = onnx.load(model, format="protobuf", load_external_data=False)
        for tensor in find_tensors(loaded):
            if tensor.data_location == tensor.EXTERNAL:
                yield model.parent / describe_external(tensor)["location"]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="disc-compile-onnx", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("model", help="the .onnx file")
    parser.add_argument(
        "-o", action=_Once, required=True, metavar="DIR", help="the bundle's folder"
    )
    parser.add_argument(
        "--name", action=_Once, metavar="N", help="by default, the file's stem"
    )
    try:
        known, flags = parser.parse_known_args()
        if flags:
            model = Path(known.model)
            files = _find_files(model, Path(known.o), known.name or model.stem)
            flags += [f"--keep={file}" for file in dict.fromkeys(files)]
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
