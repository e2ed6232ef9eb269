"""A published model's own PTX, on the stand-in driver."""

import disc_ral
import numpy as np
import stand_in
from test_onnx import run_peer


def test_minilm_on_the_stand_in(minilm, assert_close, tmp_path):
    stand_in.require()
    rng, shape = np.random.default_rng(0), (1, 32)
    mask = np.ones(shape, np.int64)
    mask[0, 25:] = 0
    inputs = rng.integers(30522, size=shape), mask, rng.integers(2, size=shape)
    program = disc_ral.from_onnx(minilm, **stand_in.OPTIONS)
    assert_close(
        stand_in.replay(program, tmp_path, *inputs)[0], run_peer(minilm, *inputs)
    )
