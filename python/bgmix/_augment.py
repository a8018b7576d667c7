"""Writing an augmented dataset."""

import json
import os
from collections.abc import Iterable
from typing import Any, Literal

from . import _native
from ._bank import Donors, open_native
from ._dataset import Dataset, Path, open_all_splits
from ._source import AnySource, as_source
from ._transform import Config, Transform


def augment(
    source: AnySource | Path,
    transform: Config,
    out: Path,
    *,
    bank: Donors | None = None,
    splits: Iterable[str] = (),
    copies: int = 1,
    keep_originals: bool = False,
    format: Literal["coco", "yolo", "voc"] | None = None,
    jpeg_quality: int | None = None,
    white_level: float | None = None,
    seed: int = 0,
    threads: int = 0,
) -> dict[str, Any]:
    """Write augmented images with their labels and plans, as the `augment` example does, and return a summary.

    Args:
        source: A dataset's path, whose training splits are augmented; a `Dataset`, whose own split is; or any
            other source. A dataset's validation and test splits are otherwise copied untouched.
        transform: A transform or config.
        out: A new or empty folder. An error or Ctrl-C leaves no output.
        bank: Donor images or items other than the split's own.
        splits: With a path, the splits to augment.
        copies: Augmented copies of each image.
        keep_originals: Write each original too.
        format: That of the output's labels; by default the input's, or COCO.
        jpeg_quality: Write changed images as JPEG, rather than losslessly.
        white_level: The value of white in the source's images.
        threads: 0 for one a core.
    """
    names = [splits] if isinstance(splits, str) else list(splits)
    options = {
        "splits": names,
        "format": format,
        "seed": seed,
        "copies": copies,
        "keep_originals": keep_originals,
        "jpeg_quality": jpeg_quality,
        "white_level": white_level,
        "threads": threads,
    }
    pipeline = Transform(transform)
    donors = open_native(bank)
    if isinstance(source, str | os.PathLike):
        summary = _native.Augment(options, donors).run(open_all_splits(source), pipeline, out)
    elif names:
        raise ValueError(f"splits={names} needs a dataset's path, not {source!r}")
    elif type(source) is Dataset and source._stated["has_alpha"] is None:
        options["splits"] = [source.split]
        options["white_level"] = source._stated["white_level"] if white_level is None else white_level
        summary = _native.Augment(options, donors).run(source._all_splits, pipeline, out)
    else:
        samples = as_source(source)
        summary = _native.Augment(options, donors).run_source(samples._native, samples.classes, pipeline, out)
    return dict(json.loads(summary))
