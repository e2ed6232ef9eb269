import dataclasses
import os
import pickle
import platform
import shutil
import signal
import threading
from pathlib import Path

import disc_ral
import pytest
from disc_ral import Target, _blob, _compiler
from support import ARRAYS, PRINTS, constant, floats, run

ARM = Target(triple="aarch64-linux-gnu", cpu="neoverse-n1")


@pytest.fixture
def wrap_compiler(tmp_path, monkeypatch):
    """Runs a shell command before each compilation."""
    real = _compiler._find_compiler()

    def wrap(command):
        script = tmp_path / "disc-compile"
        script.write_text(f'#!/bin/sh\n{command}\nexec "{real}" "$@"\n')
        script.chmod(0o755)
        monkeypatch.setattr(_compiler, "_find_compiler", lambda: str(script))

    return wrap


def test_every_form_of_source(tmp_path):
    text, path = constant(7), tmp_path / "seven.mlir"
    path.write_text(text)
    opt = Path(_compiler._find_compiler()).with_name("disc-opt")
    run(opt, path, "--emit-bytecode", "-o", tmp_path / "seven.mlirbc")

    class Module:
        operation = property(lambda self: self)

        def get_asm(self, binary, enable_debug_info):
            return text.encode()

    bytecode = (tmp_path / "seven.mlirbc").read_bytes()
    for source in (text, text.replace("\n", " "), path, str(path), bytecode, Module()):
        assert disc_ral.compile(source).main() == 7
    with pytest.raises(FileNotFoundError):
        disc_ral.compile("absent.mlir")
    with pytest.raises(TypeError, match="source must be"):
        disc_ral.compile(7)


def test_entries_by_attribute_and_by_name():
    program = disc_ral.compile(
        constant(1).replace("main", "save") + constant(2).replace("main", '"a b"')
    )
    assert program.entries == {"save": "() -> i32", "a b": "() -> i32"}
    assert (program["save"](), program["a b"]()) == (1, 2)
    with pytest.raises(AttributeError, match="no entry 'main'; it has 'save', 'a b'"):
        program.main()
    with pytest.raises(KeyError):
        program["main"]
    with pytest.raises(TypeError, match="no entry 'main'"):
        program()


def test_what_a_program_says_of_itself(program):
    assert "main(memref<?xf32>, f32) -> memref<?xf32>" in repr(program)
    assert repr(program.first) == "<disc_ral.Entry first(memref<4xf32>) -> f32>"
    assert "accumulate" in dir(program) and program.device == "cpu"
    x, factor = program.main.inputs
    assert (x.shape, x.dtype, factor.shape) == ((None,), "float32", None)
    assert program.main.location.startswith(f"{ARRAYS}:19:")


def test_a_compile_error_has_locations(tmp_path):
    path = tmp_path / "bad.mlir"
    path.write_text("func.func private @f()\n  func.func private @f()")
    with pytest.raises(disc_ral.CompileError, match="bad.mlir:2:3: error") as caught:
        disc_ral.compile(path)
    (error,) = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert (error.severity, error.file, error.line, error.column) == (
        ("error", str(path), 2, 3)
    )
    assert "redefinition" in error.message and 1 in [n.line for n in error.notes]
    with pytest.raises(disc_ral.CompileError, match="nonsense"):
        disc_ral.compile(constant(1), flags=["--nonsense"])
    with pytest.raises(disc_ral.CompileError):
        disc_ral.compile("this is not MLIR")


def test_an_execution_error_has_its_kernel(program):
    with pytest.raises(disc_ral.ExecutionError, match="mlir:28:.*is zero") as caught:
        program.main(floats(3), 0.0)
    assert (caught.value.kernel, caught.value.handler) == (
        ("main_kernel::main_kernel", None)
    )
    assert program.main(floats(2), 1.0).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"device": "gpu"}, ValueError, "device must be"),
        ({"device": 0}, TypeError, "device must be"),
        ({"threads": 0}, ValueError, "threads must be"),
        ({"opt_level": "2"}, TypeError, "opt_level must be"),
        ({"flags": "-g"}, TypeError, "flags must be"),
        ({"flags": ["--version"]}, disc_ral.CompileError, "wrote no bundle"),
        ({"target": "aarch64"}, TypeError, "target must be"),
        ({"cpu": "x"}, TypeError, r"Target\(cpu="),
        ({"name": "a/b"}, disc_ral.CompileError, "name"),
        ({"target": Target(cpu="absent")}, disc_ral.CompileError, "absent"),
    ],
)
def test_a_wrong_option_is_named(options, kind, message):
    with pytest.raises(kind, match=message):
        disc_ral.compile(constant(1), **options)


def test_targets_are_values():
    target = Target(features="+avx2,-fma")
    assert {target} == {Target(features=["+avx2", "-fma"])} != {Target()}
    assert eval(repr(ARM)) == ARM == pickle.loads(pickle.dumps(ARM))
    assert dataclasses.replace(ARM, cpu=None) == Target("aarch64-linux-gnu")
    with pytest.raises(dataclasses.FrozenInstanceError):
        target.cpu = "x"


def test_printing_goes_through_sys_stdout(capsys):
    program = disc_ral.compile(PRINTS)
    print("before")
    program(4)
    assert capsys.readouterr().out == "before\nn=4\n"


@pytest.mark.parametrize("in_memory", [1 << 20, 0])
def test_a_program_outlasts_its_files(tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(_blob, "_MAX_IN_MEMORY", in_memory)
    path = tmp_path / "five.mlir"
    path.write_text(constant(5))
    program = disc_ral.compile(path)
    path.unlink()
    path.write_text(constant(6))
    shutil.rmtree(os.environ["DISC_RAL_CACHE_DIR"])
    assert program() == program.recompile()() == 5
    library = program.save(tmp_path / "out")
    assert sorted(os.listdir(library.parent)) == ["five.h", "five.o", "libfive.so"]
    loaded = disc_ral.load(library.parent)
    shutil.rmtree(library.parent)
    assert loaded() == pickle.loads(pickle.dumps(loaded))() == 5
    assert disc_ral.load(loaded.save(tmp_path / "again"))() == 5
    with pytest.raises(disc_ral.Error, match="needs the source"):
        loaded.recompile()


@pytest.mark.parametrize("in_memory", [1 << 30, 0])
def test_weights_travel_with_the_program(tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(_blob, "_MAX_IN_MEMORY", in_memory)
    table = floats(1 << 20)
    kind = f"memref<{table.size}xf32>"
    program = disc_ral.compile(f"""
      memref.global constant @table : {kind} = dense<"0x{table.tobytes().hex()}">
      func.func @main(%i: index) -> f32 {{
        %table = memref.get_global @table : {kind}
        %value = memref.load %table[%i] : {kind}
        return %value : f32
      }}""")
    disc_ral.clear_cache()
    loaded = disc_ral.load(program.save(tmp_path))
    (tmp_path / "program.weights").unlink()
    for each in (program, loaded, pickle.loads(pickle.dumps(loaded))):
        assert each(999_999) == 999_999
    with pytest.raises(disc_ral.LoadError, match="weights file is missing"):
        disc_ral.load(tmp_path)


def test_what_cannot_be_loaded(program, tmp_path):
    with pytest.raises(FileNotFoundError):
        disc_ral.load(tmp_path)
    with pytest.raises(disc_ral.LoadError, match="arrays.mlir"):
        disc_ral.load(ARRAYS)
    library = program.save(tmp_path)
    with pytest.raises(disc_ral.LoadError, match="CUDA"):
        disc_ral.load(library, device="cuda")
    library.write_bytes(library.read_bytes()[:5000])
    with pytest.raises(disc_ral.LoadError, match="libarrays.so"):
        disc_ral.load(library)


def test_the_cache(tmp_path, wrap_compiler):
    log = tmp_path / "log"
    wrap_compiler(f"echo >> {log}")

    def count(value, **options):
        assert disc_ral.compile(constant(value), **options)() == value
        return len(log.read_text())

    assert [count(1), count(1), count(2), count(1)] == [1, 1, 2, 2]
    assert [count(1, cache=False), count(1, name="other")] == [3, 4]
    disc_ral.clear_cache()
    assert count(1) == 5


def test_a_warning_is_repeated_on_a_hit(wrap_compiler):
    record = '{"severity": "warning", "message": "careful"}'
    wrap_compiler(
        f'"{_compiler._find_compiler()}" "$@"; '
        f"echo '{record}' > \"${{4#*=}}/diagnostics\"; exit"
    )
    for _ in range(2):
        with pytest.warns(disc_ral.CompileWarning, match="careful") as caught:
            disc_ral.compile(constant(3))
        assert caught[0].filename == __file__


def test_a_compilation_can_be_interrupted(wrap_compiler):
    wrap_compiler("exec sleep 100")
    main = threading.get_ident()
    threading.Timer(0.5, signal.pthread_kill, (main, signal.SIGINT)).start()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        disc_ral.compile(constant(4))
    signal.signal(signal.SIGINT, previous)


def test_a_compiler_without_its_libraries_says_what_to_install(tmp_path, monkeypatch):
    binary = Path(_compiler._find_compiler()).read_bytes()
    broken = tmp_path / "disc-compile"
    broken.write_bytes(binary.replace(b"libstdc++.so", b"libGONE++.so"))
    broken.chmod(0o755)
    monkeypatch.setattr(_compiler, "_find_compiler", lambda: str(broken))
    with pytest.raises(disc_ral.CompileError, match="until you install .*libGONE"):
        disc_ral.compile(constant(1))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Arm must be foreign")
def test_another_target_is_saved_and_inspected_but_never_loaded(program, tmp_path):
    arm = program.recompile(ARM)
    assert arm.target == ARM and program.target == Target()
    assert arm.entries == program.entries and "neoverse-n1" in repr(arm)
    assert "fmul" in arm.code("asm") and "%rsp" not in arm.code("asm")
    library = arm.save(tmp_path)
    assert library.read_bytes()[18] == 183  # EM_AARCH64
    for use in (lambda: arm.main, lambda: disc_ral.load(library)):
        with pytest.raises(disc_ral.LoadError, match="is for aarch64"):
            use()


def test_every_stage_as_text():
    program = disc_ral.compile(constant(1234))
    assert "llvm.func" in program.code("mlir")
    for stage in ("llvm", "llvm-initial", "llvm-linked", "llvm-optimized"):
        assert "define " in program.code(stage) and "1234" in program.code(stage)
    assert program.code("llvm-initial") != program.code("llvm")
    assert "1234" in program.code() and "define " not in program.code()
    for stage, options in [("c", {}), ("ptx", {}), ("asm", {"unit": "absent"})]:
        with pytest.raises(ValueError, match="no "):
            program.code(stage, **options)
