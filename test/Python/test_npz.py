"""disc-run's names and .npz archives, against NumPy."""

import io
import os
import resource
import struct
import subprocess
import warnings
import zipfile
from pathlib import Path

import disc_ral
import numpy as np
import pytest

RUNNER = Path(disc_ral.__file__).parent / "bin/disc-run"
ODD = "/é 日本/a=b:0"
SOURCE = f"""
!x = tensor<?x3xf32>
!ids = tensor<?xi64>
func.func @main(%0: !x {{disc_ral.name = "x"}}, %1: !ids {{disc_ral.name = "{ODD}"}},
                %2: i32) -> (!x {{disc_ral.name = "y"}}, !ids,
                             i32 {{disc_ral.name = "{ODD}"}}) {{
  %y = arith.addf %0, %0 : !x
  return %y, %1, %2 : !x, !ids, i32
}}
func.func @clash(%0: i32 {{disc_ral.name = "arr_1"}}, %1: i32)
    -> (i32 {{disc_ral.name = "arr_1"}}, i32) {{
  return %0, %1 : i32, i32
}}
func.func @nothing() -> i1 {{
  %0 = arith.constant true
  return %0 : i1
}}
func.func @unnameable(%0: i32) -> (i32, i32 {{disc_ral.name = "\\FF"}}) {{
  return %0, %0 : i32, i32
}}
"""
X, IDS = np.arange(6, dtype=np.float32).reshape(2, 3), np.array([7, -8])
ARRAYS = {"x": X, ODD: IDS, "arr_2": np.int32(9)}
INLINE = ["2x3xf32=0,1,2,3,4,5", "2xi64=7,-8", "i32=9"]
PRINTED = b"2x3xf32=0,2,4,6,8,10\n2xi64=7,-8\ni32=9\n"


@pytest.fixture(scope="module")
def bundle(private_cache, tmp_path_factory):
    return disc_ral.compile(SOURCE).save(tmp_path_factory.mktemp("npz"))


@pytest.fixture
def run(bundle, tmp_path, monkeypatch):
    """Returns the standard output, or the error of a run that must fail."""
    monkeypatch.chdir(tmp_path)

    def run(*inputs, flags=(), fails=False, **options):
        command = [RUNNER, bundle, *(f"--input={each}" for each in inputs), *flags]
        environment = {**os.environ, "LC_ALL": "C"}
        done = subprocess.run(command, capture_output=True, env=environment, **options)
        assert fails is None or done.returncode == fails, done.stderr
        return done.stderr.decode(errors="replace") if done.returncode else done.stdout

    return run


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def zip_up(members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile("in.npz", "w", method) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, content in members:
            file.writestr(name, content)


def assert_holds(path, expected):
    with np.load(path) as archive:
        assert archive.files == [*expected]
        for name, array in expected.items():
            np.testing.assert_array_equal(archive[name], array, strict=True)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_archives_as_numpy_writes_them(save, run, monkeypatch):
    save("named.npz", **dict(reversed(ARRAYS.items())))
    save("positional.npz", *ARRAYS.values())
    save(
        "mixed.npz", np.asfortranarray(X), arr_2=np.int32(9), **{ODD: IDS.astype(">i8")}
    )
    # The records of a file past 4 GiB.
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 10)
        save("zip64.npz", **ARRAYS)
    assert b"PK\6\6" in Path("zip64.npz").read_bytes()
    # Without seeking, it puts each member's sizes after its data.
    reader, writer = os.pipe()
    with open(writer, "wb") as pipe:
        save(pipe, **ARRAYS)
    with open(reader, "rb") as pipe:
        Path("no suffix").write_bytes(pipe.read())

    for name in os.listdir():
        assert run(name) == PRINTED, name
    assert run("/dev/stdin", input=Path("named.npz").read_bytes()) == PRINTED
    save("empty.npz")
    assert run("empty.npz", flags=["--entry=nothing"]) == b"i1=1\n"


def test_named_inputs_leave_the_other_places_in_order(run):
    x, ids, count = INLINE
    for name in ("x.npy", "lr=1.npy"):
        np.save(name, X)
    np.save("1.npy", -X)
    np.save("ids.npy", IDS)
    np.savez("ids.npz", **{ODD: IDS})
    Path("7").write_text("not what i32=7 means")
    Path("plain").write_bytes(npy(X))
    for inputs in (
        [ids, count, "x=x.npy"],
        [f"arr_2={count}", f"{ODD}={ids}", f"x={x}"],
        ["lr=1.npy", f"{ODD}=ids.npy", count],
        ["x=lr=1.npy", "ids.npz", count],
        ["x=./plain", ids, count],
        ["ids.npz", x, count],
    ):
        assert run(*inputs) == PRINTED, inputs
    assert run("i32=7", "arr_1=i32=1", flags=["--entry=clash"]) == b"i32=1\ni32=7\n"


def test_results_are_saved_by_name(run):
    assert run(*INLINE, flags=["--output=all.npz"]) == b""
    assert_holds("all.npz", {"y": 2 * X, "arr_1": IDS, ODD: np.int32(9)})
    assert zipfile.ZipFile("all.npz").testzip() is None
    assert run(*INLINE, flags=["--output=y.npy", "--output=rest.npz"]) == b""
    assert_holds("rest.npz", {"arr_1": IDS, ODD: np.int32(9)})
    np.testing.assert_array_equal(np.load("y.npy"), 2 * X)
    assert run("y.npy", "2xi64=0,0", "i32=0").startswith(b"2x3xf32=0,4,8")

    run("i32=1", "i32=2", flags=["--entry=clash", "--output=clash.npz"])
    assert_holds("clash.npz", {"arr_1": np.int32(1), "arr_1_": np.int32(2)})
    Path("pipe.npz").symlink_to("/dev/stdout")
    assert run(*INLINE, flags=["--output=pipe.npz"]) == Path("all.npz").read_bytes()


def test_large_arrays_go_through(run):
    x = np.random.default_rng(0).random((300_000, 3), np.float32)
    np.savez_compressed("in.npz", x, IDS[:0], np.int32(9))
    run("in.npz", flags=["--output=out.npz"])
    assert_holds("out.npz", {"y": 2 * x, "arr_1": IDS[:0], ODD: np.int32(9)})


def test_replayed_call_is_saved_by_position(run):
    Path("p.mlir").write_text(SOURCE)
    np.savez("in.npz", **ARRAYS)
    subprocess.run([RUNNER, "p.mlir", "--input=in.npz", "--capture=c"], check=True)
    subprocess.run([RUNNER, "c", "--output=out.npz"], check=True)
    with np.load("out.npz") as archive:
        assert archive.files == ["arr_0", "arr_1"]
        found = sorted(archive[name].ravel().tolist() for name in archive)
    assert found == [X.ravel().tolist(), (2 * X).ravel().tolist()]


def test_description_has_the_names(run):
    assert (
        f"entry main(x: memref<?x3xf32>, '{ODD}': memref<?xi64>, i32) -> "
        f"(y: memref<?x3xf32>, memref<?xi64>, '{ODD}': i32)"
    ).encode() in run(flags=["--describe"])


def test_wrong_names_are_errors(run):
    def refuse(*inputs, **arrays):
        np.savez("in.npz", **arrays)
        return run(*inputs, fails=True)

    takes = (
        f"'main' takes 3 arguments (x: memref<?x3xf32>, '{ODD}': memref<?xi64>, i32)"
    )
    assert (
        f"{takes}, but got 1 from --input; there is no '{ODD}', 'arr_2' in "
        "input 0 (in.npz)"
    ) in refuse("in.npz", x=X)
    assert "got 2 from --input; there is none for 'x'" in refuse(
        f"arr_1={INLINE[1]}", "arr_2=i32=1"
    )
    assert "but got 4 from --input\n" in refuse("in.npz", "i32=1", **ARRAYS)
    assert (
        f"(in.npz): member 'z\\0A': no argument is called 'z\\0A'; {takes}"
        in refuse("in.npz", **ARRAYS, **{"z\n": X})
    )
    assert "input 0 (X=i32=1): no argument is called 'X'" in refuse("X=i32=1")
    assert (
        "(in.npz): member 'arr_0': the argument 'x' has a value already, from "
        "input 0 (in.npz): member 'x'"
    ) in refuse("in.npz", **ARRAYS, arr_0=X)
    assert "input 1 (x=i32=1): the argument 'x' has" in refuse("in.npz", "x=i32=1", x=X)
    assert "so leave out 'x='" in refuse("x=in.npz", x=X)
    assert "(x=absent.npy): cannot read 'absent.npy'" in refuse("x=absent.npy")
    assert "member 'x': its shape is (3, 2), but the entry takes memref<?x3" in refuse(
        "in.npz", **{**ARRAYS, "x": X.T}
    )
    assert "member 'x': the dtype '|O' is not" in refuse(
        "in.npz", **{**ARRAYS, "x": X.astype(object)}
    )
    assert "(in.npz): member 'x': its type is f64, but the entry takes" in refuse(
        "in.npz", **{**ARRAYS, "x": X.astype(float)}
    )


def test_wrong_members_are_errors(run):
    others = [(f"{ODD}.npy", npy(IDS)), ("folder/", b""), ("arr_2", npy(np.int32(9)))]
    zip_up([("x.npy", npy(X)), *others])
    assert run("in.npz") == PRINTED
    whole = Path("in.npz").read_bytes()
    for members, message in (
        ([("x.npy", npy(X)), ("x.npy", npy(X))], "the archive has it twice"),
        ([("x.npy", b"text")], "not a .npy file"),
        ([("x.npy", npy(X)[:-1])], "its shape needs 24 bytes of data, but"),
    ):
        zip_up([*members, *others])
        assert f"(in.npz): member 'x': {message}" in run("in.npz", fails=True)
    for content, message in (
        (
            whole.replace(X.tobytes(), (-X).tobytes()),
            "member 'x': it cannot be unpacked",
        ),
        (whole[:-30], "the archive is damaged or cut short"),
        (b"", "not an .npz archive"),
    ):
        Path("in.npz").write_bytes(content)
        assert f"(in.npz): {message}" in run("in.npz", fails=True)


def test_encrypted_members_are_errors(run):
    """disc-run has no ciphers, so libarchive must stop before it calls one."""
    member = zipfile.ZipInfo("x.npy")
    # WinZip's AES-256, around a stored member.
    member.extra = struct.pack("<HHH2sBH", 0x9901, 7, 2, b"AE", 3, 0)
    for method in (zipfile.ZIP_STORED, 99):
        zip_up([(member, npy(X))])
        content = bytearray(Path("in.npz").read_bytes())
        for flags in (6, content.index(b"PK\1\2") + 8):
            struct.pack_into("<HH", content, flags, 1, method)
        Path("in.npz").write_bytes(content)
        said = run("in.npz", *INLINE[1:], fails=True)
        assert "member 'x': it cannot be unpacked: Passphrase required" in said


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_damage_never_changes_a_result(save, run):
    save("in.npz", **ARRAYS)
    whole = Path("in.npz").read_bytes()
    for place in range(0, len(whole), 3):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << place % 8
        Path("in.npz").write_bytes(damaged)
        said = run("in.npz", fails=None)
        assert said == PRINTED or (isinstance(said, str) and "(in.npz)" in said), place


def test_bombs_are_refused_before_they_are_unpacked(run):
    def refuse(shape, claimed):
        """The member has the wrong length, so unpacking it is another error."""
        header = io.BytesIO()
        fields = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(header, fields)
        np.savez("in.npz", **{ODD: IDS, "arr_2": np.int32(9)})
        with (
            zipfile.ZipFile("in.npz", "a", zipfile.ZIP_DEFLATED) as file,
            file.open("x.npy", "w", force_zip64=True) as member,
        ):
            member.write(header.getvalue() + bytes(1 << 20))
            member._file_size = header.tell() + claimed
        return run("in.npz", fails=True)

    assert "member 'x': it unpacks to 13194139533440 bytes" in refuse(
        (1 << 40, 3), 12 << 40
    )
    assert "member 'x': its shape needs 24 bytes" in refuse((2, 3), 1 << 28)
    assert "member 'x': its shape is (67108864)" in refuse((1 << 26,), 1 << 28)
    assert "member 'x': it is longer than" in refuse((2, 3), 24)
    assert "member 'x': it " in refuse((1 << 20, 3), 12 << 20)


def test_no_archive_is_half_written(run):
    np.savez("in.npz", **ARRAYS)
    np.save("x.npy", X)
    Path("out.npz").write_text("old")
    before = {name: Path(name).read_bytes() for name in os.listdir()}

    def refuse(*inputs, flags, **options):
        return run(*inputs, flags=flags, fails=True, **options)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400))

    out = "--output=out.npz"
    assert "'out.npz': File too large" in refuse(
        "in.npz", flags=[out], preexec_fn=limit_files
    )
    assert "(out.npz): member '\ufffd': a member's name must be UTF-8" in refuse(
        "i32=1", flags=["--entry=unnameable", "--output=new.npy", out]
    )
    assert "so there is none for 'y.npy'" in refuse(flags=[out, "--output=y.npy"])
    assert "same file" in refuse("in.npz", flags=["--output=./in.npz"])
    assert "same file" in refuse("x=x.npy", flags=["--output=x.npy"])
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before
