import gc
import os

import disc_ral
import pytest
from support import ARRAYS


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["DISC_RAL_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    # Tests that name no device expect the CPU, on a machine with a GPU too.
    os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(scope="session")
def program(private_cache):
    return disc_ral.compile(ARRAYS, device="cpu")


@pytest.fixture
def gpu():
    return disc_ral.compile(ARRAYS, device="cuda")


@pytest.fixture
def library():
    """For the cases that run on the stand-in driver."""
    from standin import Library

    library = Library()
    yield library
    disc_ral.synchronize()
    gc.collect()
    library.close()
