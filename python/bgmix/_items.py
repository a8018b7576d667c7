"""Libraries of threat items."""

import json
import os
from typing import Any

from . import _native
from ._dataset import Dataset, Path, open_all_splits
from ._source import AnySource, as_source


def cut_items(source: AnySource | Path | None, out: Path, *, alone: Path | None = None) -> dict[str, Any]:
    """Write a library of threat items, as the `items` example does. Its folder then serves as a bank.

    Args:
        source: A dataset's path, whose training split is taken, or any source with class names.
        out: A new or empty folder.
        alone: Scans of one item alone on the belt, in a folder for each class.

    Returns:
        `counts`, the number of items of each class, and `rejected`, each object that made none with the reason.
    """
    library = _native.Library()
    if isinstance(source, str | os.PathLike):
        dataset = open_all_splits(source)
        library.add_dataset(dataset, dataset.training_split())
    elif type(source) is Dataset and all(value is None for value in source._stated.values()):
        library.add_dataset(source._all_splits, source.split)
    elif source is not None:
        library.add_source(as_source(source)._native)
    if alone is not None:
        library.add_alone(alone)
    return dict(json.loads(library.save(out)))
