import os
import sys
from pathlib import Path

import disc_ral
import pytest
from support import ARRAYS, HERE, run

STANDIN = Path(os.environ.get("DISC_RAL_STANDIN", "absent"))

pytestmark = pytest.mark.skipif(
    not STANDIN.is_dir() and not os.environ.get("CI"), reason="no CUDA toolkit"
)


def test_on_the_stand_in_driver():
    """In a process of its own, which the driver fails for any violation or leak."""
    run(
        *(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"),
        HERE / "cuda_cases.py",
        LD_LIBRARY_PATH=STANDIN,
    )


def test_without_a_gpu_it_compiles_and_falls_back():
    cuda = disc_ral.compile(ARRAYS, disc_ral.Target(cuda_arch="sm_90"))
    assert cuda.devices == ("cuda",) and ".target sm_90" in cuda.code("ptx")
    assert cuda.code("asm", unit="host") in cuda.code("asm")
    with pytest.raises(disc_ral.LoadError, match="CUDA is not available"):
        cuda.main()
    assert cuda.recompile(device="cpu,cuda").device == "cpu"
    assert cuda.recompile(device="auto").devices == ("cpu",)
    cpu = cuda.recompile(device="cpu")
    assert cpu.devices == ("cpu",) and cpu.recompile(cuda.target).devices == ("cuda",)
    with pytest.raises(ValueError, match="cuda_arch"):
        cpu.recompile(cuda.target, device="cpu")
