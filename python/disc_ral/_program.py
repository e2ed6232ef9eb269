"""A compiled program, and the two ways to get one."""

import errno
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _compiler
from ._bundle import Bundle
from ._entry import Entry
from ._errors import Error
from ._image import Image
from ._options import CompileOptions, LoadOptions, Options, StrPath
from ._source import Source, SourceLike
from ._target import Target

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MAX_SHOWN = 8


class Program:
    """A compiled program. Get one from `compile` or `load`.

    Its entries are attributes, `program.main(x)`, and items, `program["main"](x)`.
    Calling the program itself calls `main`, or else its only entry. It is loaded
    when an entry is first asked for. Threads may share it, and it pickles.
    """

    def __init__(self, image: Image) -> None:
        self._image = image
        self._entries: dict[str, Entry] = {}

    @property
    def entries(self) -> dict[str, str]:
        """Each entry's signature, by its name."""
        return dict(self._image.bundle.signatures)

    @property
    def devices(self) -> tuple[str, ...]:
        """The devices that it has code for."""
        return self._image.bundle.devices

    @property
    def device(self) -> str:
        """Where it runs: "cpu", or such as "cuda:0". Asking loads it."""
        module = self._image.load().module
        return f"cuda:{module.ordinal}" if module.on_cuda else "cpu"

    @property
    def target(self) -> Target:
        """What it was compiled for: as given, or as a loaded bundle records it."""
        image = self._image
        if image.source is None:
            return Target(image.bundle.triple, image.bundle.cpu)
        return image.options.target

    def recompile(
        self, target: Target | None = None, **options: "Unpack[CompileOptions]"
    ) -> "Program":
        """Returns the same source compiled for `target`, or with other options.

        It takes the options of `compile`, and keeps those that are not given.
        """
        source = self._source("recompile")
        changed = self._image.options.updated("recompile", CompileOptions, options)
        changed = changed.retargeted(target)
        # Where the device and the target disagree, the one given now decides.
        if changed.has_idle_cuda_arch and target is None:
            changed = changed.retargeted(replace(changed.target, cuda_arch=()))
        elif changed.has_idle_cuda_arch and "device" not in options:
            changed = replace(changed, devices=())
        return _build(source, changed)

    def code(
        self, stage: str = "asm", *, unit: str | None = None, phase: str | None = None
    ) -> str:
        """Returns a stage of the compilation as text, by compiling again.

        Args:
            stage: "mlir", "llvm" (optimized), "llvm-initial", "llvm-linked",
                "asm", "ptx" or "sass".
            unit: Only "host", or only the CUDA module of this name. Several units
                are otherwise joined, each under its name.
            phase: For "mlir", which point of the pipeline; by default, the last.
        """
        options = _compiler.choose_devices(self._image.options)
        return _compiler.dump(self._source("code"), options, stage, unit, phase)

    def save(self, folder: StrPath) -> Path:
        """Writes the bundle's files into `folder`, and returns its library's path.

        Raises:
            FileExistsError: If a file in the way is no bundle's, or has been edited.
        """
        return self._image.bundle.save(Path(folder))

    def _source(self, caller: str) -> Source:
        if self._image.source is None:
            raise Error(f"{caller}() needs the source, which a loaded bundle lacks")
        return self._image.source

    def _no_entry(self, name: str) -> str:
        names = [f"'{known}'" for known in self._image.bundle.signatures]
        listed = ", ".join(names[:_MAX_SHOWN]) + ", ..." * (len(names) > _MAX_SHOWN)
        return f"the program has no entry '{name}'; it has {listed or 'none'}"

    def __getitem__(self, name: str) -> Entry:
        if entry := self._entries.get(name):
            return entry
        if name not in self:
            raise KeyError(self._no_entry(name))
        index = [*self].index(name)
        return self._entries.setdefault(name, Entry(self._image, index))

    def __getattr__(self, name: str) -> Entry:
        if "_image" not in self.__dict__:
            raise AttributeError(name)
        if name not in self:
            raise AttributeError(self._no_entry(name))
        # Later look-ups do not come here.
        entry = self.__dict__[name] = self[name]
        return entry

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        names = self._image.bundle.signatures
        name = next(iter(names)) if len(names) == 1 else "main"
        if name not in names:
            raise TypeError(self._no_entry(name))
        return self[name](*arguments, **keywords)

    def __contains__(self, name: object) -> bool:
        return name in self._image.bundle.signatures

    def __iter__(self) -> Iterator[str]:
        return iter(self._image.bundle.signatures)

    def __dir__(self) -> list[str]:
        return [*{*super().__dir__(), *filter(str.isidentifier, self)}]

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._image,)

    def __repr__(self) -> str:
        bundle = self._image.bundle
        shown = [name + types for name, types in bundle.signatures.items()]
        if len(shown) > _MAX_SHOWN:
            shown[_MAX_SHOWN:] = [f"{len(shown) - _MAX_SHOWN} more"]
        target = f" ({bundle.triple}, {bundle.cpu or 'generic'})" * bool(bundle.triple)
        return (
            f"<disc_ral.Program {bundle.origin.name} for {'+'.join(bundle.devices)}"
            f"{target}: {'; '.join(shown) or 'no entries'}>"
        )


def _build(source: Source, options: Options) -> Program:
    bundle = _compiler.build(source, _compiler.choose_devices(options))
    return Program(Image(bundle, options, source))


def compile(
    source: SourceLike,
    target: Target | None = None,
    **options: "Unpack[CompileOptions]",
) -> Program:
    """Compiles a program, or takes it from the cache.

    Args:
        source: MLIR text, bytecode, a path, or a module of MLIR's Python bindings.
        target: The machine to compile for; by default, this one.
        device: "cpu", "cuda", "cuda:N", "cpu,cuda" for both, or "auto" for the GPU
            if there is one. By default "cpu", unless the target has a `cuda_arch`
            or the kernels are precompiled. CUDA code is for the GPU that is
            present, unless the target has a `cuda_arch` or a `triple`.
        handlers: Functions marked with `handler`, or a dict of functions by target.
        libraries: Shared libraries of handlers or external functions.
        threads: Threads per CPU launch; by default, one for each CPU.
        check_weights: Whether loading reads the weights, to check their digest.
        name: The bundle's name; by default the file's stem, or "program".
        opt_level: From 0 to 3.
        debug: Emit debug information.
        checked: Report bad accesses and races in CPU kernels.
        tf32: Let a GPU's tensor cores multiply float32 tensors, with less precision.
        link: Files of handlers' bitcode, to link in.
        flags: More arguments for disc-compile.
        cache: Whether to use the compile cache.

    Raises:
        CompileError: With the diagnostics and their locations.
    """
    parsed = Options().updated("compile", CompileOptions, options).retargeted(target)
    return _build(Source.of(source), parsed)


def _find_library(path: Path) -> Path:
    if not path.is_dir():
        return path
    found = sorted(path.glob("lib*.so"))
    if not found:
        raise FileNotFoundError(errno.ENOENT, "The folder has no bundle", str(path))
    if len(found) > 1:
        names = ", ".join(library.name for library in found)
        raise ValueError(f"'{path}' has several bundles, so name one: {names}")
    return found[0]


def load(path: StrPath, **options: "Unpack[LoadOptions]") -> Program:
    """Loads a bundle, which needs no LLVM. It is native code: load what you trust.

    Args:
        path: The bundle's `.so`, or a folder that holds one bundle.
        device: "cpu", "cuda" or "cuda:N". By default, the GPU if the bundle has
            code for one that is present.
        handlers, libraries, threads, check_weights: As for `compile`.

    Raises:
        LoadError: If the bundle cannot run here.
    """
    parsed = Options().updated("load", LoadOptions, options)
    image = Image(Bundle.read(_find_library(Path(path))), parsed, None)
    image.load()
    return Program(image)
