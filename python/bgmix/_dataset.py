"""Datasets on disk."""

import os
import warnings
from functools import partial
from typing import Any

from . import _native
from ._source import Source

Path = str | os.PathLike[str]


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
        native, classes, self.report = _native.open_dataset(
            path, split, format, (images, labels), voc_one_based, skip_invalid
        )
        remake = partial(
            _reopen,
            path,
            split,
            format=format,
            images=images,
            labels=labels,
            voc_one_based=voc_one_based,
            skip_invalid=skip_invalid,
            white_level=white_level,
            has_alpha=has_alpha,
        )
        super().__init__(native.stating(white_level, has_alpha), [name for _, name in classes], remake)
        self.class_ids = [class_id for class_id, _ in classes]
        if self.report:
            warnings.warn(f"{path}:\n{self.report.rstrip()}", DatasetWarning, stacklevel=2)


def _reopen(*arguments: Any, **options: Any) -> Dataset:
    """Open a pickled dataset. Its user has been warned once, and need not be by every worker."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DatasetWarning)
        return Dataset(*arguments, **options)
