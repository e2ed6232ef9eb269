"""The files that a program reads and writes."""

import pickle
import platform
import shutil

import disc_ral
import pytest
from support import HERE, constant, floats

STORED = HERE.parent / "Compatibility" / "Inputs" / "2"


@pytest.fixture(scope="module")
def table():
    return disc_ral.compile(STORED / "table.mlir")


def read_all(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["table.h", "table.o", "libtable.so", "table.weights"])
@pytest.mark.parametrize("mode", ["wb", "ab"])
def test_saving_keeps_a_file_that_is_not_a_bundles(table, tmp_path, name, mode):
    table.save(tmp_path)
    with open(tmp_path / name, mode) as file:
        file.write(b"// mine\n")
    before = read_all(tmp_path)
    with pytest.raises(FileExistsError, match=name):
        table.save(tmp_path)
    assert read_all(tmp_path) == before


def test_saving_replaces_a_bundle_of_any_release(table, tmp_path):
    for name in ("table.h", "libtable.so", "table.weights"):
        shutil.copy(STORED / name, tmp_path)
    assert disc_ral.load(table.save(tmp_path))(5) == 7
    other = disc_ral.compile(constant(3), name="table")
    assert disc_ral.load(other.save(tmp_path))() == 3


@pytest.mark.skipif(platform.machine() != "x86_64", reason="its code is for x86-64")
def test_a_pickle_of_an_earlier_release_runs_and_recompiles():
    program, entry = pickle.loads((STORED / "sum.pickle").read_bytes())
    assert program(floats(5)) == entry(floats(5)) == 10
    assert program.recompile(checked=True)(floats(5)) == 10


def test_a_saved_header_hides_none_of_the_systems(tmp_path):
    disc_ral.compile(constant(3), name="math").save(tmp_path)
    assert sorted(read_all(tmp_path)) == ["libmath.so", "math.bundle.h", "math.o"]


def test_damaged_weights_are_refused_unless_trusted(table, tmp_path):
    library = table.save(tmp_path)
    with open(tmp_path / "table.weights", "r+b") as file:
        file.seek(-4, 2)
        file.write(bytes(4))
    with pytest.raises(disc_ral.LoadError, match="does not have its digest"):
        disc_ral.load(library)
    trusted = disc_ral.load(library, check_weights=False)
    assert pickle.loads(pickle.dumps(trusted))(16383) == 0


def test_a_file_of_flags_is_read_each_time(tmp_path):
    flags = tmp_path / "flags"
    for cpu in ("nehalem", "haswell"):
        flags.write_text(f"--target-triple=x86_64-linux-gnu --target-cpu={cpu}")
        assert cpu in repr(disc_ral.compile(constant(1), flags=[f"@{flags}"]))


@pytest.mark.parametrize("flag", ["--deps-file", "--diagnostics-file"])
def test_a_flags_output_is_written_each_time(tmp_path, flag):
    for _ in range(2):
        disc_ral.compile(constant(1), flags=[flag, str(tmp_path / "report")])
        (tmp_path / "report").unlink()


def test_a_flag_does_not_silently_override_an_option():
    with pytest.raises(disc_ral.CompileError, match="more than once"):
        disc_ral.compile(constant(1), opt_level=1, flags=["-O2"])


def test_code_leaves_the_users_dumps_alone(tmp_path):
    program = disc_ral.compile(constant(1), flags=["--dump-dir", str(tmp_path)])
    before = read_all(tmp_path)
    assert "define" in program.code("llvm")
    assert read_all(tmp_path) == before


def test_entries_whose_names_are_not_utf8_stay_apart():
    names = {r'@"\FE"': 1, r'@"\FF"': 2, "@last": 3}
    program = disc_ral.compile(
        "\n".join(constant(n).replace("@main", name) for name, n in names.items())
    )
    assert [program[name]() for name in program] == [1, 2, 3]
