"""Runs disc-compile, in a process of its own."""

import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import _disc_ral_tools

from . import _flags, _native
from ._bundle import Bundle
from ._errors import CompileError, CompileWarning, Diagnostic
from ._options import Options
from ._source import Source

_T = TypeVar("_T")

_STAGES = ("mlir", "llvm-initial", "llvm-linked", "llvm-optimized", "isa", "sass")
_STAGE_ALIASES = {"llvm": "llvm-optimized", "asm": "isa", "ptx": "isa"}


def clear_cache() -> None:
    """Empties the compile cache. Programs that exist go on working."""
    _native.clear_cache()


def _find_compiler() -> str:
    bundled = _disc_ral_tools.bundled("disc-compile")
    if os.path.exists(bundled):
        return bundled
    # Our own launcher may be there too, with nothing to launch.
    for folder in os.get_exec_path():
        found = shutil.which("disc-compile", path=folder)
        if found and not _is_launcher(found):
            return os.path.abspath(found)
    raise CompileError(_disc_ral_tools.find_obstacle(bundled) or "no disc-compile")


def _is_launcher(path: str) -> bool:
    with open(path, "rb") as file:
        start = file.read(4096)
    return start.startswith(b"#!") and b"_disc_ral_tools" in start


def _parse_diagnostic(record: dict[str, Any]) -> Diagnostic:
    return Diagnostic(
        record["severity"],
        record["message"],
        record.get("file") or None,
        record.get("line") or None,
        record.get("column") or None,
        tuple(map(_parse_diagnostic, record.get("notes", ()))),
    )


def _run(
    source: Source, options: Options, take: Callable[[Path], _T]
) -> tuple[_T, list[Diagnostic]]:
    """Returns what `take` makes of the bundle's library, and the warnings."""
    compiler = _find_compiler()
    flags = options.compiler_flags()
    name = source.default_name if options.name is None else options.name
    if any("\0" in text for text in (name, *flags)):
        raise ValueError("an option of the compiler has a NUL character")

    def receive(library: bytes, printed: str, lines: str) -> Any:
        diagnostics = [
            _parse_diagnostic(json.loads(line)) for line in lines.split("\n")[:-1]
        ]
        if library:
            return take(Path(os.fsdecode(library))), diagnostics
        obstacle = None if diagnostics else _disc_ral_tools.find_obstacle(compiler)
        message = obstacle or printed.rstrip()
        raise CompileError(message, diagnostics or [Diagnostic("error", message)])

    result: tuple[_T, list[Diagnostic]] = _native.compile(
        os.fsencode(compiler),
        os.fsencode(source.file),
        source.content.content,
        os.fsencode(name),
        [os.fsencode(flag) for flag in flags],
        options.cache and not _flags.bypass_cache(flags),
        receive,
    )
    return result


def choose_devices(options: Options) -> Options:
    """Replaces "auto", and no device at all, by what the compiler is to be told."""
    target = options.target
    if options.has_idle_cuda_arch:
        raise ValueError("the target has a cuda_arch, but device is 'cpu'")
    if not options.devices and target.cuda_arch:
        options = replace(options, devices=("cuda",))
    is_auto = options.devices == ("auto",)
    if not is_auto and "cuda" not in options.devices:
        return options
    more = []
    # Checks run only on the CPU, and this GPU says nothing of another machine's.
    ignores_gpu = options.checked if is_auto else target.triple
    if not ignores_gpu:
        given = [os.fsencode(flag) for flag in options.flags]
        more = _native.gpu_flags(given, options.ordinal, is_auto)
    if is_auto:
        target = target if more else replace(target, cuda_arch=())
        options = replace(options, devices=(), target=target)
    return replace(options, flags=(*more, *options.flags))


def build(source: Source, options: Options) -> Bundle:
    bundle, diagnostics = _run(source, options, Bundle.read)
    for diagnostic in diagnostics:
        if diagnostic.severity == "warning":
            warnings.warn(str(diagnostic), CompileWarning, stacklevel=4)
    return bundle


def _without_dumps(flags: Iterable[str]) -> Iterator[str]:
    words = iter(flags)
    for word in words:
        name, has_value, _ = word.partition("=")
        if name not in ("--dump-dir", "-dump-dir", "--dump", "-dump"):
            yield word
        elif not has_value:
            next(words, None)


def dump(
    source: Source, options: Options, stage: str, unit: str | None, phase: str | None
) -> str:
    """Compiles again, and returns one stage's text."""
    wanted = _STAGE_ALIASES.get(stage, stage)
    if wanted not in _STAGES:
        choices = ", ".join([*_STAGE_ALIASES, *_STAGES])
        raise ValueError(f"there is no stage {stage!r}; choose among {choices}")
    if phase is not None and wanted != "mlir":
        raise ValueError("only the stage 'mlir' has phases")

    with tempfile.TemporaryDirectory(prefix="disc-ral-") as folder:
        flags = (
            *_without_dumps(options.flags),
            f"--dump-dir={folder}",
            f"--dump={wanted}",
        )
        _run(source, replace(options, flags=flags), str)
        index = json.loads(Path(folder, "index.json").read_text())
        files = [file for file in index["files"] if file["stage"] == wanted]
        if stage == "ptx":
            files = [file for file in files if "arch" in file]
        if not files:
            raise ValueError(f"this program has no {stage}: it has no CUDA kernels")
        files = _select(_select(files, "unit", unit), "phase", phase)
        if wanted == "mlir":
            files = files[-1:]
        texts = [Path(folder, f["file"]).read_text("utf-8", "replace") for f in files]
    if len(texts) == 1:
        return texts[0]
    return "\n".join(
        f"==== {file['file']} ====\n{text}"
        for file, text in zip(files, texts, strict=True)
    )


def _select(
    files: list[dict[str, str]], key: str, value: str | None
) -> list[dict[str, str]]:
    chosen = [file for file in files if value is None or file.get(key) == value]
    if not chosen:
        choices = ", ".join(dict.fromkeys(file[key] for file in files))
        raise ValueError(f"there is no {key} {value!r}; choose among {choices}")
    return chosen
