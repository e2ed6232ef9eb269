import os

import numpy as np
import pytest
from huggingface_hub import hf_hub_download


def pytest_addoption(parser):
    parser.addoption(
        "--published", action="store_true", help="download and run the large models"
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--published"):
        items[:] = [item for item in items if item.path.name != "test_published.py"]
    for item in items:
        # The frameworks warn about their own internals.
        item.add_marker(pytest.mark.filterwarnings("ignore"))


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    os.environ["DISC_RAL_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def minilm():
    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


@pytest.fixture
def assert_close():
    def check(actual, expected):
        expected = np.asarray(expected)
        assert actual.shape == expected.shape
        error = np.abs(actual - expected).max() / np.abs(expected).max()
        assert error <= 1e-4

    return check
