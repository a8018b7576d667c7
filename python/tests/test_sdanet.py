"""The PyTorch neck, against the outputs to which `examples/train` holds its burn block."""

import json
import runpy
from pathlib import Path

import numpy as np
import torch

EXAMPLES = Path(__file__).parents[2] / "examples"
SDANet = runpy.run_path(EXAMPLES / "mmdetection/sdanet.py")["SDANet"]


def values(name, shape):
    phase = sum(at * byte for at, byte in enumerate(name.encode(), 1))
    return torch.tensor(np.sin(phase + np.arange(np.prod(shape)) ** 2) / 2, dtype=torch.float32).reshape(shape)


def outputs():
    neck = SDANet(3, 48)
    for name, weight in neck.named_parameters():
        weight.data = values(name, weight.shape)
    levels = [values(f"level.{level}", (3, 48, 8 >> level, 12 >> level)) for level in range(3)]
    return torch.cat([level.flatten() for level in neck(levels)])[::97].tolist()


def test_the_output_is_that_of_the_burn_block():
    theirs = json.loads((EXAMPLES / "train/src/model/sdanet/tests/outputs.json").read_text())
    np.testing.assert_allclose(outputs(), theirs, atol=1e-4)


def test_five_levels_of_256_channels_have_the_papers_parameter_count():
    assert sum(weight.numel() for weight in SDANet(5, 256).parameters()) == 1_036_935
