"""PIL images as arrays whose values are intensities."""

from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

_PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "F")
"""The modes whose values are intensities as they stand."""


def to_array(image: PIL.Image.Image) -> tuple[NDArray[Any], bool]:
    """Return the pixels, and whether they have alpha. A palette or another colour space becomes RGB."""
    if image.mode.startswith("I"):
        values = np.asarray(image)
        narrowed = values.astype(np.uint16)
        if (narrowed != values).any():
            raise ValueError(f"the image's values run from {values.min()} to {values.max()}, which is not 16 bits")
        return narrowed, False
    if image.mode == "1":
        image = image.convert("L")
    elif image.mode not in _PLAIN_MODES:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return np.asarray(image), "A" in image.getbands()


def from_array(pixels: NDArray[Any], like: PIL.Image.Image) -> PIL.Image.Image:
    """Undo `to_array`, but for colours, which stay RGB."""
    return PIL.Image.fromarray(pixels.astype(np.int32) if like.mode == "I" else pixels)
