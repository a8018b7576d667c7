"""Datasets on disk."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from . import _native
from ._source import Source

Path = str | os.PathLike[str]
Opened = TypeVar("Opened")


class DatasetWarning(UserWarning):
    """Opening a dataset mended something, or passed something over."""


class Dataset(Source):
    """One split of a COCO, VOC, YOLO or six-column dataset on disk. Images are RGB or grey.

    `split` may be left out if there is only one. `format`, `images` and `labels` name the format
    and folders of an unusual layout. `format="threat-free"` opens a folder of images without labels.
    `skip_invalid` leaves out images with faults. Whatever is mended or passed over is told in a
    `DatasetWarning`.

    `white_level` is the value of white, such as 4095 for 12-bit scans. `has_alpha=False` takes files of
    two or four channels for energies.
    """

    split: str
    """The split's name."""
    class_ids: list[int]
    """COCO's category id of each class; in other formats, its index."""
    report: str
    """What opening the dataset mended or passed over."""

    def __init__(
        self,
        path: Path,
        split: str | None = None,
        *,
        format: str | None = None,
        images: Path | None = None,
        labels: Path | None = None,
        voc_one_based: bool = False,
        skip_invalid: bool = False,
        white_level: float | None = None,
        has_alpha: bool | None = None,
    ) -> None:
        path = os.path.abspath(path)
        reading: dict[str, Any] = {
            "format": format,
            "images": images,
            "labels": labels,
            "voc_one_based": voc_one_based,
            "skip_invalid": skip_invalid,
        }
        self._stated: dict[str, Any] = {"white_level": white_level, "has_alpha": has_alpha}
        self._all_splits = open_all_splits(path, **reading)
        self.split, native = self._all_splits.split(split)
        self.report = self._all_splits.report()
        classes = self._all_splits.classes()
        self.class_ids = [class_id for class_id, _ in classes]
        remake = partial(without_warnings, Dataset, path, split, **reading, **self._stated)
        super().__init__(native.stating(white_level, has_alpha), [name for _, name in classes], remake)


def open_all_splits(
    path: Path,
    *,
    format: str | None = None,
    images: Path | None = None,
    labels: Path | None = None,
    voc_one_based: bool = False,
    skip_invalid: bool = False,
    verify_images: bool = False,
) -> _native.Dataset:
    """Open a whole dataset, and warn of whatever was mended."""
    dataset = _native.Dataset(path, dict(locals()))
    warn_of(path, dataset.report(), stacklevel=4)
    return dataset


def warn_of(path: Path, report: str, stacklevel: int = 3) -> None:
    """Raise a `DatasetWarning` in the user's code, unless the report is empty."""
    if report:
        warnings.warn(f"{path}:\n{report.rstrip()}", DatasetWarning, stacklevel=stacklevel)


def without_warnings(reopen: Callable[..., Opened], *arguments: Any, **options: Any) -> Opened:
    """Open what was pickled. Its user has been warned once, and need not be by every worker."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DatasetWarning)
        return reopen(*arguments, **options)


def refuse_reading(reading: dict[str, Any]) -> None:
    """Refuse the keywords for opening a path, where something else was given."""
    if reading:
        raise TypeError(f"unexpected keywords {list(reading)}: only a dataset's path takes any for opening it")
