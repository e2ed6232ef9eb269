"""Runs the C++ benchmark programs, and reads their records."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent

Record = dict[str, str]


class BenchmarkError(Exception):
    """A benchmark could not run."""


@dataclass(frozen=True)
class Harness:
    build: Path
    pocl: Path | None
    llvm_bin: Path | None
    compiler: Path
    kernel_filter: str
    threads: int
    repetitions: int
    functions: int
    quick: bool

    @property
    def programs(self) -> Path:
        return self.build / "benchmarks"

    def run(self, program: str, **settings: object) -> list[Record]:
        return self._run(program, settings, os.environ)

    def run_with_pocl(
        self, program: str, cache: Path | None = None, **settings: object
    ) -> list[Record]:
        if self.pocl is None:
            raise BenchmarkError("kernels, launch and cold need --pocl")
        # The user's own PoCL and loader variables would change what is measured.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("POCL_", "OCL_ICD_"))
        }
        environment |= {
            "OCL_ICD_VENDORS": str(self.pocl / "etc/OpenCL/vendors/pocl.icd"),
            "POCL_CACHE_DIR": str(cache or self.programs / "pocl-cache"),
            "POCL_CPU_MAX_CU_COUNT": str(self.threads),
        }
        # The program would load the system's, which can be too old for PoCL.
        cxx_library = self.pocl / "lib/libstdc++.so.6"
        if cxx_library.exists():
            environment["LD_PRELOAD"] = str(cxx_library)
        settings["opencl"] = self.pocl / "lib/libOpenCL.so.1"
        return self._run(program, settings, environment)

    def _run(
        self, program: str, settings: dict[str, object], environment: Mapping[str, str]
    ) -> list[Record]:
        settings = {
            "bundles": self.programs / "bundles",
            "threads": self.threads,
            "repetitions": self.repetitions,
            **settings,
        }
        path = self.programs / f"disc-ral-bench-{program}"
        process = subprocess.run(
            [path, *(f"{key}={value}" for key, value in settings.items())],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
        if process.returncode != 0:
            raise BenchmarkError(f"{path.name} ended with status {process.returncode}")
        return [
            dict(field.split("=", 1) for field in line.split("\t") if field)
            for line in process.stdout.splitlines()
        ]
