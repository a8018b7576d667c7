"""Seeds for calls that give none."""

import sys

import numpy as np


def draw() -> int:
    """Draw from PyTorch's generator if it is imported, and otherwise from NumPy's.

    A `DataLoader` seeds its workers' generators apart, and anew in each epoch.
    """
    torch = sys.modules.get("torch")
    if torch is None:
        return draw_from_numpy()
    return int(torch.empty((), dtype=torch.int64, device="cpu").random_())


def draw_from_numpy() -> int:
    """Draw from NumPy's global generator."""
    return int(np.random.randint(2**63, dtype=np.int64))
