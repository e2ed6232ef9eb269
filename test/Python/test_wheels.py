"""The two wheels need nothing of the machine that built them.

`./dev bare` tries them in a root that has no toolchain at all.
"""

import importlib.resources
import json
import math
import os
import platform
import shutil
import sys
import zipfile
from pathlib import Path

import disc_ral
import ml_dtypes
import numpy as np
import pytest
from elftools.elf.elffile import ELFFile
from support import DOCS, HERE, constant, run, run_python

BIN = Path(sys.executable).parent
PACKAGE = Path(disc_ral.__path__[0])
FULL = Path(os.environ["DISC_RAL_WHEEL"])
SMALL = Path(os.environ["DISC_RAL_RUNTIME_WHEEL"])
SAXPY = DOCS / "examples" / "saxpy.mlir"
HELPERS = HERE / "Inputs" / "helpers.mlir"
NO_TOOLS = {"PATH": "/absent", "CUDA_ROOT": "", "CUDA_HOME": "", "CUDA_PATH": ""}

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="not x86")
needs_cuda = pytest.mark.skipif(
    not (PACKAGE / "lib" / "libdisc_ral_standin.so").exists()
    and not os.environ.get("CI"),
    reason="no CUDA toolkit",
)


def read_policy(wheel):
    """What auditwheel says that each machine of the wheel's tag has."""
    tag = wheel.stem.split("-")[-1].removesuffix(f"_{platform.machine()}")
    file = importlib.resources.files("auditwheel") / "policy" / "manylinux-policy.json"
    (policy,) = [p for p in json.loads(file.read_text()) if p["name"] == tag]
    versions = policy["symbol_versions"][platform.machine()]
    return policy["lib_whitelist"], {f"{k}_{v}" for k in versions for v in versions[k]}


def read_needs(path):
    """Each library that `path` names with the versions it asks for, and its folders."""
    with path.open("rb") as stream:
        file = ELFFile(stream)
        tags = [*file.get_section_by_name(".dynamic").iter_tags()]
        needs = {tag.needed: set() for tag in tags if hasattr(tag, "needed")}
        if section := file.get_section_by_name(".gnu.version_r"):
            for library, versions in section.iter_versions():
                needs[library.name] |= {version.name for version in versions}
    search = ":".join(getattr(t, "rpath", getattr(t, "runpath", "")) for t in tags)
    own = [folder for folder in search.split(":") if folder.startswith("$ORIGIN")]
    return needs, [Path(f.replace("$ORIGIN", str(path.parent))) for f in own]


def is_loadable(path):
    with path.open("rb") as file:
        start = file.read(17)
    return start.startswith(b"\x7fELF") and start[16] != 1


def list_imports(library):
    return set(run("nm", "--dynamic", "--undefined-only", "-j", library).split())


@pytest.mark.parametrize("wheel", [FULL, SMALL], ids=["full", "small"])
def test_the_platform_tag_is_true(wheel, tmp_path):
    libraries, versions = read_policy(wheel)
    package = PACKAGE
    if wheel == SMALL:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(tmp_path)
        package = tmp_path / "disc_ral"
    files = [f for f in package.rglob("*") if f.is_file() and is_loadable(f)]
    assert package / "bin" / "disc-run" in files
    # A copy of a part of glibc would not fit another machine's other parts.
    assert not {file.name.replace("disc_ral_", "") for file in files} & (
        set(libraries) - {"libstdc++.so.6", "libgcc_s.so.1"}
    )
    for file in files:
        needs, folders = read_needs(file)
        for name, asked in needs.items():
            if any((folder / name).exists() for folder in folders):
                continue
            if name.startswith(("libcublasLt", "libcudnn")):
                assert file.name in ("libdisc_ral_cublas.so", "libdisc_ral_cudnn.so")
                continue
            assert name in libraries or name.startswith("ld-linux"), file
            assert asked <= versions, file


def test_the_sizes_and_the_licences():
    assert FULL.stat().st_size < 100e6 and SMALL.stat().st_size < 5e6
    notices = PACKAGE / "share" / "doc"
    for project in ("llvm", "mlir", "lld", "gcc", "zstd", "archive", "bz2", "nanobind"):
        assert [*notices.glob(f"*{project}*/*")], project
    # Nettle, which is under the LGPL, would bring the name of this setting.
    assert b"NETTLE_FAT" not in (PACKAGE / "bin" / "disc-run").read_bytes()
    assert "Apache License" in (notices / "common-licenses/Apache-2.0").read_text()


def test_compiling_uses_only_the_wheel_and_the_c_library(tmp_path):
    """Although this machine has MLIR and a C compiler, and names them."""
    deps = tmp_path / "deps"
    run(
        *(BIN / "disc-compile", SAXPY, "-o", tmp_path, "--deps-file", deps),
        LD_LIBRARY_PATH="/usr/lib/llvm-22/lib",
    )
    used = [Path(line).resolve() for line in deps.read_text().splitlines()]
    assert PACKAGE / "lib" / "disc-ral-linker" / "ld.lld" in used
    system = (*read_policy(FULL)[0], "ld-linux")
    for file in used:
        assert file.is_relative_to(PACKAGE) or file.name.startswith(system), file


def test_the_tools_work_with_an_empty_path():
    assert run(BIN / "disc-run", SAXPY, **NO_TOOLS) == "4xf32=12,14,16,18\n"
    mapped = run_python(
        """import disc_ral, sys
assert disc_ral.compile(sys.argv[1])() == 8
print(open("/proc/self/maps").read())""",
        constant(8),
        **NO_TOOLS,
    )
    assert "_native" in mapped and "llvm" not in mapped.lower()


def test_disc_opt_refuses_a_plugin():
    printed = run(BIN / "disc-opt", "--load-pass-plugin=any.so", SAXPY, status=1)
    assert "private copy of MLIR" in printed


@pytest.mark.parametrize(
    ("flags", "cc"),
    [
        ([], "cc"),
        pytest.param(["--target-cpu=x86-64"], "cc", marks=needs_x86),
        (["--target-triple=aarch64-linux-gnu"], "aarch64-linux-gnu-gcc"),
        (["--target-triple=riscv64-linux-gnu"], "riscv64-linux-gnu-gcc"),
    ],
)
def test_a_bundle_binds_as_if_a_c_compiler_had_linked_it(flags, cc, tmp_path):
    """Without its version, a function of glibc would be an older and slower one."""
    run(BIN / "disc-compile", HELPERS, "-o", tmp_path, *flags, **NO_TOOLS)
    oracle = ("-shared", "-nostartfiles", "helpers.o", "-lm", "-o", "oracle.so")
    run(cc, *oracle, cwd=tmp_path)
    ours, theirs = (list_imports(tmp_path / f) for f in ("libhelpers.so", "oracle.so"))
    if cc == "cc":
        assert ours == theirs and any(name.startswith("pow@") for name in ours)
        return
    # In a cross link, only what has an older namesake gets a version.
    for name in theirs:
        is_newer = cc.startswith("aarch64") and name.endswith(("2.27", "2.29"))
        assert (name if is_newer else name.partition("@")[0]) in ours


@needs_x86
def test_a_bundle_finds_its_helpers():
    program = disc_ral.compile(HELPERS, disc_ral.Target(cpu="x86-64"))
    power, exp, quotient, half, brain = program.main(2.5, 10**15 + 1)
    assert power == math.log(2.5) ** 2.5 and exp == pytest.approx(math.exp(2.5))
    assert quotient == 10**30 // (10**15 + 1)
    assert half == 2.5 and brain == ml_dtypes.bfloat16(math.exp(2.5))
    x = np.linspace(0, 9, 100, dtype=np.float32)
    np.testing.assert_allclose(program.sines(x), np.sin(x), atol=1e-6)


@needs_x86
def test_a_linked_library_gets_its_start_files(tmp_path):
    library = HERE / "Inputs" / "start-files.ll"
    run(BIN / "disc-compile", SAXPY, "-o", tmp_path, "--link", library, **NO_TOOLS)
    printed = run_python(
        """import disc_ral, gc, sys
disc_ral.load(sys.argv[1])()
gc.collect()
print("after", flush=True)""",
        tmp_path,
    )
    assert printed == "unloaded\nafter\n"
    printed = run(
        *(BIN / "disc-compile", SAXPY, "-o", tmp_path / "arm", "--link", library),
        "--target-triple=aarch64-linux-gnu",
        status=1,
        **NO_TOOLS,
    )
    assert "only a C compiler can link; install 'aarch64-linux-gnu-gcc'" in printed


@needs_cuda
def test_the_extra_cuda_is_the_toolkit(tmp_path):
    deps = tmp_path / "deps"
    run(
        *(BIN / "disc-compile", HELPERS, "-o", tmp_path, "--device=cuda"),
        *("--deps-file", deps),
        **NO_TOOLS,
    )
    for file in ("bin/ptxas", "nvvm/libdevice/libdevice.10.bc"):
        assert f"{PACKAGE.parent}/nvidia/cu13/{file}" in deps.read_text().splitlines()
    printed = run(
        *(BIN / "disc-run", tmp_path / "libhelpers.so", "--device=cuda"),
        *("--entry=sines", "--input=2xf32=1,100"),
        DISC_RAL_CUDA_DRIVER="standin",
    )
    sines = map(float, printed.removeprefix("2xf32=").split(","))
    assert [*sines] == pytest.approx([math.sin(1), math.sin(100)])


@needs_cuda
def test_cublas_is_the_default_only_where_it_is_installed(tmp_path):
    handler = PACKAGE / "lib" / "libdisc_ral_cublas.so"
    assert PACKAGE.parent / "nvidia/cu13/lib" in map(
        Path.resolve, read_needs(handler)[1]
    )
    # A package whose handler needs a library that we can take away.
    shutil.copytree(PACKAGE / "bin", tmp_path / "bin")
    (tmp_path / "lib").mkdir()
    for folder in PACKAGE.glob("lib/disc-ral-*"):
        (tmp_path / "lib" / folder.name).symlink_to(folder)
    vendor = tmp_path / "libvendor.so"
    run("cc", "-shared", "-xc", "/dev/null", "-o", vendor)
    run(
        "cc",
        "-shared",
        "-Wl,--no-as-needed",
        vendor,
        "-o",
        tmp_path / "lib" / handler.name,
    )

    def uses_cublas():
        run(
            *(tmp_path / "bin" / "disc-compile", DOCS / "examples" / "dense.mlir"),
            *("-o", tmp_path / "out", "--device=cuda"),
            CUDA_ROOT=PACKAGE.parent / "nvidia" / "cu13",
        )
        return "ral_cublas" in run(
            BIN / "disc-run", tmp_path / "out/libdense.so", "--describe"
        )

    assert uses_cublas()
    vendor.unlink()
    assert not uses_cublas()


def test_each_wheel_takes_the_others_place(tmp_path):
    library = disc_ral.compile(SAXPY).save(tmp_path / "bundle")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    tools = tmp_path / "venv" / "bin"

    def install(wheel):
        pip = (sys.executable, "-m", "pip", "--python", tools / "python")
        run(*pip, "install", "-q", "--no-compile", wheel)
        return {*(tmp_path / "venv").rglob("*.so"), *tools.iterdir()}

    def check_small():
        assert run(tools / "disc-run", library) == "4xf32=12,14,16,18\n"
        for tool in ("disc-run", "disc-compile", "disc-opt"):
            assert "install the full wheel" in run(tools / tool, SAXPY, status=1)
        printed = run(
            *(tools / "python", "-c"),
            f"""import disc_ral
print(disc_ral.load("{library}")())
disc_ral.compile("module {{}}")""",
            status=1,
            PATH=tools,
        )
        assert "[12. 14. 16. 18.]" in printed and "install the full wheel" in printed

    alone = install(SMALL)
    check_small()
    install(FULL)
    assert run(tools / "disc-run", SAXPY, **NO_TOOLS) == "4xf32=12,14,16,18\n"
    assert install(SMALL) == alone
    check_small()
