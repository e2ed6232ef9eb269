import os
import sys
from pathlib import Path

import disc_ral
import pytest
from support import ARRAYS, HERE, run, run_python

STANDIN = Path(os.environ.get("DISC_RAL_STANDIN", "absent"))

pytestmark = pytest.mark.skipif(
    not STANDIN.is_dir() and not os.environ.get("CI"), reason="no CUDA toolkit"
)


def test_on_the_stand_in_driver():
    """In a process of its own, which the driver fails for any violation or leak."""
    run(
        *(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"),
        *(HERE / f"{name}_cases.py" for name in ("cuda", "stream", "framework")),
        LD_LIBRARY_PATH=STANDIN,
    )


def test_a_failure_that_nothing_has_raised_is_printed_at_exit():
    printed = run_python(
        """import disc_ral, standin, support
library = standin.Library()
x = standin.Exchanged(library, support.floats(3))
disc_ral.compile(support.ARRAYS, device="cuda").main(x, 0.0)
library.close()""",
        LD_LIBRARY_PATH=STANDIN,
        cwd=HERE,
    )
    assert "ExecutionError" in printed and "the factor is zero" in printed


CHOICES = """import disc_ral, numpy, re, sys
for device in sys.argv[2:]:
    program = disc_ral.compile(sys.argv[1], device=device)
    assert program.main(numpy.ones(1, "f"), 3.0) == 3
    print(program.device, *re.findall(r"target (sm_\\w+)", program.code())[:1])"""


@pytest.mark.parametrize(
    ("arch", "pose", "devices", "expected"),
    [
        (75, 0, "auto cuda cpu,cuda", "cpu; cuda:0 sm_75; cpu sm_75"),
        (95, 1, "auto cuda:1", "cuda:0 sm_90; cuda:1 sm_90"),
        (35, 1, "auto", "cpu"),
    ],
)
def test_it_compiles_for_the_gpu_that_is_present(arch, pose, devices, expected):
    printed = run_python(
        CHOICES,
        ARRAYS,
        *devices.split(),
        DISC_RAL_CUDA_DRIVER="standin",
        DISC_RAL_STANDIN_ARCH=arch,
        DISC_RAL_STANDIN_POSE=pose,
    )
    assert "; ".join(printed.splitlines()) == expected


def test_the_wheels_stand_in_runs_products_without_nvidias_libraries():
    printed = run_python(
        """import disc_ral, numpy, sys
x = numpy.float32([[1, 2], [3, 4]])
print(disc_ral.compile(sys.argv[1], device="cuda").matmul(x, x, x).tolist())
mapped = open("/proc/self/maps").read()
print(disc_ral.__path__[0] + "/lib/libdisc_ral_standin" in mapped)""",
        HERE.parent / "Conformance" / "Programs" / "tensors.mlir",
        DISC_RAL_CUDA_DRIVER="standin",
    )
    assert printed == "[[8.0, 12.0], [18.0, 26.0]]\nTrue\n"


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
