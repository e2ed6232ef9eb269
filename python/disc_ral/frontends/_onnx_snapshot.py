"""A private copy of an ONNX model, and its digest for the compile cache.

The importer reads only this copy, so the digest is that of what was compiled, and the
user may change or delete the model. Most models need no `import onnx` for it.
"""

import functools
import mmap
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _native
from .._blob import Blob
from .._errors import CompileError
from ._child import refuse

Bytes = bytes | mmap.mmap

_CHUNK_BYTES = 1 << 20
_MAX_MESSAGE_BYTES = (1 << 31) - 1
# The key by which a tensor names its file, as protobuf writes it.
_LOCATION = b"\x08location"


def refusal(file: Path | None, reason: str) -> CompileError:
    subject = f"'{file}'" if file else "the ModelProto"
    return refuse(f"cannot import {subject}: {reason}")


def view(blob: Blob) -> Bytes:
    content = blob.content
    if isinstance(content, int):
        return mmap.mmap(content, 0, access=mmap.ACCESS_READ)
    return content


def find_tensors(message: Any) -> Iterator[Any]:
    """Those of every graph, function and attribute."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from find_tensors(part)


def describe_external(tensor: Any) -> dict[str, str]:
    return {entry.key: entry.value for entry in tensor.external_data}


def _copy(message: Any) -> Any:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def fill(tensor: Any, data: Bytes) -> Any:
    """An external tensor of a snapshot's model, with its part of the data."""
    if not (place := describe_external(tensor)).keys() >= {"offset", "length"}:
        raise ValueError("its data is external, but has no location")
    start = int(place["offset"])
    whole = _copy(tensor)
    whole.ClearField("data_location")
    whole.raw_data = data[start : start + int(place["length"])]
    return whole


def _read_external(tensor: Any, file: Path | None) -> bytes:
    import onnx

    try:
        if file:
            # ONNX refuses a file outside the model's folder, and checks the bounds.
            whole = _copy(tensor)
            helper = onnx.external_data_helper
            helper.load_external_data_for_tensor(whole, str(file.parent))
            return bytes(whole.raw_data)
        reason = (
            f"it is in the file '{describe_external(tensor).get('location')}', whose "
            "folder a ModelProto does not record; give from_onnx the model's path, or "
            "load the model with its external data"
        )
    except (onnx.checker.ValidationError, TypeError, ValueError) as error:
        reason = str(error)
    subject = f"the weight '{tensor.name}'" if tensor.name else "a constant"
    raise refusal(file, f"cannot read {subject}: {reason}")


def _move_data(model: Any, file: Path | None) -> Iterator[bytes]:
    """Yields the tensors' data, and leaves each tensor with its place in that."""
    offset = 0
    for tensor in find_tensors(model):
        has_data = tensor.HasField("raw_data")
        if tensor.data_location == tensor.EXTERNAL and (file or not has_data):
            data = _read_external(tensor, file)
        elif has_data:
            data = tensor.raw_data
        else:
            continue
        tensor.ClearField("raw_data")
        tensor.ClearField("external_data")
        tensor.data_location = tensor.EXTERNAL
        tensor.external_data.add(key="offset", value=str(offset))
        tensor.external_data.add(key="length", value=str(len(data)))
        offset += len(data)
        yield data


def _serialize(model: Any) -> bytes | None:
    from google.protobuf.message import EncodeError

    try:
        data: bytes = model.SerializeToString(deterministic=True)
    except (EncodeError, ValueError):
        return None
    return data if len(data) <= _MAX_MESSAGE_BYTES else None


def _keep(pieces: Iterable[bytes]) -> tuple[Blob, bytes]:
    """Their content, and a digest."""
    digests = []
    with tempfile.TemporaryFile() as file:
        for piece in pieces:
            digests.append(_native.digest(piece))
            file.write(piece)
        file.flush()
        return Blob.read(f"/proc/self/fd/{file.fileno()}"), b"".join(digests)


def _cut(data: bytes) -> Iterator[bytes]:
    return (data[at : at + _CHUNK_BYTES] for at in range(0, len(data), _CHUNK_BYTES))


def _find_version(package: str) -> str:
    from importlib import import_module, metadata

    if package not in sys.modules:
        try:
            return metadata.version(package)
        except metadata.PackageNotFoundError:
            pass
    return str(import_module(package).__version__)


@functools.cache
def _describe_importer() -> bytes:
    """Its own text, and the packages that define ops and fold constants for it."""
    here = Path(__file__)
    files = [here, *sorted(here.with_name("_onnx").rglob("*.py"))]
    versions = [_native.VERSION, *map(_find_version, ("onnx", "numpy", "ml_dtypes"))]
    digests = (_native.digest(file.read_bytes()) for file in files)
    return b" ".join([*map(str.encode, versions), *digests])


@dataclass(frozen=True)
class Snapshot:
    file: Path | None
    """Where the model was, for messages."""
    model: Blob
    data: Blob
    """What `fill` reads the external tensors from."""
    digest: bytes

    @classmethod
    def of(cls, given: Any) -> "Snapshot":
        if isinstance(given, str | bytes | os.PathLike):
            return cls._of_file(Path(os.fsdecode(given)))
        import onnx

        if not isinstance(given, onnx.ModelProto):
            raise TypeError(
                "from_onnx() takes a path or an onnx.ModelProto, "
                f"not {type(given).__name__}"
            )
        serialized = _serialize(given)
        if serialized is None or _LOCATION in serialized:
            return cls._in_parts(None, _copy(given))
        return cls._of_parts(None, _cut(serialized), [])

    @classmethod
    def _of_file(cls, path: Path) -> "Snapshot":
        with open(path, "rb") as file:
            whole = cls._of_parts(path, iter(lambda: file.read(_CHUNK_BYTES), b""), [])
        content = view(whole.model)
        if content.find(_LOCATION) < 0:
            return whole
        import onnx
        from google.protobuf.message import DecodeError

        try:
            model = onnx.ModelProto.FromString(content[:])
        except DecodeError:
            # The importer says so.
            return whole
        return cls._in_parts(path, model)

    @classmethod
    def _in_parts(cls, file: Path | None, model: Any) -> "Snapshot":
        """A message is limited to 2 GiB, so the weights stay outside it."""

        def serialize_later() -> Iterator[bytes]:
            if (serialized := _serialize(model)) is None:
                raise refusal(file, "it has more than 2 GiB that is not in raw_data")
            yield serialized

        return cls._of_parts(file, serialize_later(), _move_data(model, file))

    @classmethod
    def _of_parts(
        cls, file: Path | None, model: Iterable[bytes], data: Iterable[bytes]
    ) -> "Snapshot":
        data_blob, data_digest = _keep(data)
        model_blob, model_digest = _keep(model)
        digest = b"\n".join([_describe_importer(), model_digest, data_digest])
        return cls(file, model_blob, data_blob, digest)
