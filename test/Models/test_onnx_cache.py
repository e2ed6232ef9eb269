"""from_onnx on a ModelProto, and on a model that the cache has seen."""

import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import disc_ral
import numpy as np
import onnx
import pytest
from disc_ral.frontends import _onnx, _onnx_snapshot

X = np.arange(4, dtype=np.float32)
EXTERNAL = {
    "save_as_external_data": True,
    "location": "m.data",
    "size_threshold": 0,
    "convert_attribute": True,
}


def make(weight):
    """Computes x * weight + 1, from an initializer and a constant in a branch."""
    model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 17]>
    m (float[4] x) => (float[4] y) <bool yes = {1}> {
      one = If(yes) <
        then_branch = a () => (float[4] c) { c = Constant<value = float {0}>() },
        else_branch = b () => (float[4] d) { d = Identity(x) }>
      product = Mul(x, w)
      y = Add(product, one)
    }
    """)
    constant = model.graph.node[0].attribute[0].g.node[0].attribute[0].t
    constant.CopyFrom(onnx.numpy_helper.from_array(np.ones(4, "f")))
    weights = onnx.numpy_helper.from_array(np.full(4, weight, "f"), "w")
    model.graph.initializer.append(weights)
    return model


def check(program, weight):
    assert program(X).tolist() == (X * weight + 1).tolist()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DISC_RAL_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache/bundles"


@pytest.fixture
def imports(monkeypatch):
    """Grows by one for each run of the importer."""
    seen, translate = [], _onnx.translate
    monkeypatch.setattr(_onnx, "translate", lambda *a: seen.append(1) or translate(*a))
    return seen


def test_model_proto_is_compiled_once_and_left_alone(imports, tmp_path):
    model = make(2)
    before = model.SerializeToString()
    check(disc_ral.from_onnx(model), 2)
    check(disc_ral.from_onnx(model), 2)
    assert model.SerializeToString() == before
    (tmp_path / "program.onnx").write_bytes(before)
    check(disc_ral.from_onnx(tmp_path / "program.onnx"), 2)
    assert len(imports) == 1

    model.graph.initializer[-1].raw_data = np.full(4, 3, "f").tobytes()
    check(disc_ral.from_onnx(model), 3)
    with pytest.raises(TypeError, match="ModelProto, not GraphProto"):
        disc_ral.from_onnx(model.graph)
    with pytest.raises(disc_ral.CompileError, match="the ModelProto: it is not an"):
        disc_ral.from_onnx(onnx.ModelProto())


def test_model_proto_too_large_for_one_message(monkeypatch):
    model = make(2)
    unused = onnx.numpy_helper.from_array(np.zeros(1000, "f"), "unused")
    model.graph.initializer.append(unused)
    before = model.SerializeToString()
    monkeypatch.setattr(_onnx_snapshot, "_MAX_MESSAGE_BYTES", 2000)
    check(disc_ral.from_onnx(model), 2)
    assert model.SerializeToString() == before
    model.doc_string = "x" * 2000
    with pytest.raises(disc_ral.CompileError, match="more than 2 GiB"):
        disc_ral.from_onnx(model)


def test_external_data_is_part_of_the_key(imports, tmp_path, monkeypatch):
    path, data = tmp_path / "m.onnx", tmp_path / "m.data"
    onnx.save(make(2), path, **EXTERNAL)
    first = disc_ral.from_onnx(path)
    check(disc_ral.from_onnx(path), 2)
    assert len(imports) == 1

    # In place, with the same size and time.
    status = data.stat()
    two, five = np.float32(2).tobytes(), np.float32(5).tobytes()
    data.write_bytes(data.read_bytes().replace(two, five))
    os.utime(data, ns=(status.st_atime_ns, status.st_mtime_ns))
    check(disc_ral.from_onnx(path), 5)
    check(first, 2)

    # A file of that name in the working folder may be another model's.
    monkeypatch.chdir(tmp_path)
    with pytest.raises(disc_ral.CompileError, match="'m.data'.*model's path"):
        disc_ral.from_onnx(onnx.load(path, load_external_data=False))

    data.write_bytes(five)
    with pytest.raises(disc_ral.CompileError, match="m.onnx.*exceeds"):
        disc_ral.from_onnx(path)
    data.unlink()
    with pytest.raises(disc_ral.CompileError, match="m.onnx.*m.data"):
        disc_ral.from_onnx(path)


def test_external_data_stays_in_the_models_folder(tmp_path):
    model = make(2)
    weights = model.graph.initializer[-1]
    (tmp_path / "m.data").write_bytes(weights.raw_data)
    onnx.external_data_helper.set_external_data(weights, "../m.data")
    weights.ClearField("raw_data")
    path = tmp_path / "inner/m.onnx"
    path.parent.mkdir()
    path.write_bytes(model.SerializeToString())
    with pytest.raises(disc_ral.CompileError, match="'w'.*outside"):
        disc_ral.from_onnx(path)
    weights.ClearField("external_data")
    with pytest.raises(disc_ral.CompileError, match="'w'.*has no location"):
        disc_ral.from_onnx(model)


def test_cached_program_outlasts_its_file_and_the_cache(imports, tmp_path):
    path = tmp_path / "m.onnx"
    onnx.save(make(2), path, **EXTERNAL)
    disc_ral.from_onnx(path)
    saved, shown, pickled = (disc_ral.from_onnx(path) for _ in range(3))
    path.write_bytes(b"gone")
    (tmp_path / "m.data").unlink()
    disc_ral.clear_cache()

    check(disc_ral.load(saved.save(tmp_path / "out")), 2)
    assert len(imports) == 1
    assert "@main" in shown.code("mlir")
    check(shown.recompile(opt_level=0), 2)
    assert len(imports) == 2
    copy = pickle.loads(pickle.dumps(pickled))
    check(copy, 2)
    check(copy.recompile(opt_level=0), 2)
    assert len(imports) == 3


def test_what_makes_it_import_again(imports, cache, monkeypatch):
    def imports_again(**options):
        imports.clear()
        check(disc_ral.from_onnx(make(2), **options), 2)
        return bool(imports)

    assert imports_again(cache=False) and not cache.exists()
    with ThreadPoolExecutor() as pool:
        for program in pool.map(disc_ral.from_onnx, [make(2), make(2)]):
            check(program, 2)
    assert not imports_again(threads=1)
    assert imports_again(cache=False)
    for library in cache.glob("*-*/out/*.so"):
        library.write_bytes(b"damaged")
    assert imports_again() and not imports_again()
    assert imports_again(opt_level=0)
    disc_ral.clear_cache()
    monkeypatch.setenv("DISC_RAL_CACHE_SIZE", "1K")
    assert imports_again() and not [*cache.iterdir()]


def test_new_process_needs_no_onnx_until_the_importer_changes(tmp_path):
    # A package of links, so that the test can edit the importer.
    package, copy = Path(disc_ral.__file__).parent, tmp_path / "site/disc_ral"
    shutil.copytree(package / "frontends", copy / "frontends")
    for item in package.iterdir():
        if item.name not in ("frontends", "__pycache__"):
            (copy / item.name).symlink_to(item)
    onnx.save(make(2), tmp_path / "m.onnx")

    def run(prologue=""):
        script = f"""
import sys; sys.path.insert(0, "site"); {prologue}
import disc_ral, numpy as np
print(*disc_ral.from_onnx("m.onnx")(np.ones(4, "f")), "onnx" in sys.modules,
      "disc_ral.frontends._onnx" in sys.modules)
"""
        command = [sys.executable, "-c", script]
        words = subprocess.check_output(command, cwd=tmp_path, text=True).split()
        assert words[:4] == ["3.0"] * 4
        return words[4:]

    assert run() == ["True", "True"]
    assert run() == ["False", "False"]
    assert run("import onnx") == ["True", "False"]
    assert run("import onnx; onnx.__version__ += '.post1'") == ["True", "True"]
    with open(copy / "frontends/_onnx/ops/registry.py", "a") as file:
        file.write("\n")
    assert run() == ["True", "True"]
