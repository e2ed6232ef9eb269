"""The keywords that stand for flags of disc-compile."""

import os

import pytest
from disc_ral import Target, _flags
from disc_ral._options import CompileOptions, Options


def test_each_keyword_of_the_list_is_declared():
    for keyword in _flags.KINDS:
        owner = Target if keyword.startswith("target.") else CompileOptions
        assert keyword.removeprefix("target.") in owner.__annotations__


def test_each_kind_of_value_is_spelled():
    assert Options().compiler_flags() == []
    given = {"opt_level": 0, "debug": True, "checked": True, "link": ["a.bc", "/b.bc"]}
    target = Target("t", "c", ["+a", "-b"], levels="v3,v4", cuda_arch="sm_90")
    options = Options().updated("compile", CompileOptions, given).retargeted(target)
    assert options.compiler_flags() == [
        "--cuda-arch=sm_90",
        "--target-triple=t",
        "--target-cpu=c",
        "--target-features=+a,-b",
        "--target-levels=v3,v4",
        f"--link={os.path.abspath('a.bc')}",
        "--link=/b.bc",
        "-O0",
        "--checked",
        "-g",
    ]


@pytest.mark.parametrize("flag", ["--dump-dir", "-deps-file=f", "@flags"])
def test_a_flag_that_writes_a_file_bypasses_the_cache(flag):
    assert _flags.bypass_cache(["-g", flag])
    assert not _flags.bypass_cache(["-g", "--name=dump-dir"])
