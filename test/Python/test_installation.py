"""The wheel, as pip installed it."""

import doctest
import importlib.metadata
import re
import shlex
import shutil
import sys
from pathlib import Path

import disc_ral
import pytest
from support import DOCS, constant, run

BIN = Path(sys.executable).parent


def test_it_is_installed_whole():
    assert importlib.metadata.version("disc-ral") == disc_ral.__version__
    package = Path(disc_ral.__file__).parent
    assert package.is_relative_to(sys.prefix)
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    assert all(getattr(disc_ral, name).__doc__ for name in disc_ral.__all__)


def test_the_three_tools(tmp_path):
    source = DOCS / "examples" / "saxpy.mlir"
    assert "llvm.func" in run(BIN / "disc-opt", source, "--disc-lower-to-llvm")
    run(BIN / "disc-compile", source, "-o", tmp_path)
    for program in (source, tmp_path / "libsaxpy.so"):
        assert run(BIN / "disc-run", program) == "4xf32=12,14,16,18\n"


def test_a_saved_bundle_links_into_a_c_program(tmp_path):
    disc_ral.compile(constant(9), name="nine").save(tmp_path)
    (tmp_path / "main.c").write_text("""#include "nine.h"
        int main(void) {
          int32_t result = 0;
          disc_ral_run_standalone(&nine_disc_ral_module, "main", &result);
          return result;
        }""")
    flags = shlex.split(run(sys.executable, "-m", "disc_ral", "--cflags", "--libs"))
    run("cc", "main.c", "nine.o", *flags, cwd=tmp_path)
    run(tmp_path / "a.out", status=9)


@pytest.mark.parametrize("example", sorted(DOCS.glob("examples/*.py")), ids=str)
def test_an_example(example, tmp_path):
    expected = re.findall(r"  # prints (.*)", example.read_text())
    assert run(sys.executable, example, cwd=tmp_path).splitlines() == expected != []


def test_the_manual(tmp_path, monkeypatch):
    shutil.copytree(DOCS / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    page = DOCS / "python.md"
    # A blank line for each fence ends the expected output, and keeps the numbers.
    text = re.sub(r"(?m)^```.*$", "", page.read_text())
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert failed == 0 and tried > 20
