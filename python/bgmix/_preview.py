"""A picture of what a pipeline does."""

import os
import pathlib
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._bank import Donors, open_native
from ._dataset import Path, open_all_splits
from ._source import AnySource, Samples, SyntheticBags, as_source
from ._transform import Config, Transform

_DATASET_FILES = (".json", ".yaml", ".yml")
"""The endings of files that define a dataset. Any other file is taken for an image."""

_GENERATED_BAGS = 16
"""Enough to have donors with good items."""


class Picture:
    """A picture that a notebook shows when it ends a cell. NumPy and Matplotlib take it as an array."""

    image: NDArray[np.uint8]
    """H×W×3, in RGB."""
    png: bytes
    """The same as a file's bytes."""

    def __init__(self, image: NDArray[np.uint8], png: bytes) -> None:
        self.image = image
        self.png = png

    def save(self, path: Path) -> None:
        """Write it as a PNG file."""
        file = pathlib.Path(path)
        if file.suffix.lower() != ".png":
            raise ValueError(f"{file}: the picture is a PNG, so its name must end in .png")
        file.write_bytes(self.png)

    def _repr_png_(self) -> bytes:
        return self.png

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.image, dtype)

    def __repr__(self) -> str:
        height, width, _ = self.image.shape
        return f"<a picture of {width}×{height} pixels>"


def preview(
    source: AnySource | Path | None = None,
    transform: Config | None = None,
    *,
    bank: Donors | None = None,
    rows: int = 4,
    seed: int = 0,
) -> Picture:
    """Draw scans with their labels, each beside three draws of a transform.

    Args:
        source: Any source; the path of an image, or of a dataset for its training split; or one image or sample.
            By default, generated bags.
        transform: A transform or config. By default the three are SPM, CPM and both.
        bank: Donor images or items other than the source's own.
        rows: How many scans are drawn.
        seed: It picks the scans and the draws.
    """
    if rows < 1:
        raise ValueError(f"rows: {rows} is not positive")
    pipeline = None if transform is None else Transform(transform)
    image, png, skipped = _native.preview(_open(source), rows, pipeline, open_native(bank), seed)
    if skipped:
        warnings.warn("\n".join(skipped), stacklevel=2)
    return Picture(image, png)


def _open(source: AnySource | Path | None) -> _native.Source:
    if source is None:
        return SyntheticBags(_GENERATED_BAGS)._native
    if isinstance(source, np.ndarray | tuple):
        return Samples([source])._native
    if not isinstance(source, str | os.PathLike):
        return as_source(source)._native
    if os.path.isfile(source) and not os.fspath(source).lower().endswith(_DATASET_FILES):
        return _native.Source.from_image(source)
    dataset = open_all_splits(source)
    _, samples = dataset.split(dataset.training_split())
    return samples
