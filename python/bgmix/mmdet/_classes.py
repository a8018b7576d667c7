"""Finding out what MMDetection's labels mean."""

import inspect
from typing import Any

from mmengine.dataset import BaseDataset
from mmengine.fileio import load


def of_calling_dataset() -> list[str] | None:
    """Return the names that the labels index, of the dataset whose pipeline is running.

    MMDetection tells a transform nothing of its dataset, so this looks for it among the callers.
    """
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name == "__getitem__" and (dataset := _unwrapped(frame.f_locals.get("self"))):
            return _names(dataset)
        frame = frame.f_back
    return None


def _unwrapped(dataset: Any) -> Any:
    """Return the dataset inside wrappers such as `MultiImageMixDataset`, or `None` if it is not MMEngine's."""
    if hasattr(dataset, "datasets"):
        return _unwrapped(dataset.datasets[0])
    if hasattr(dataset, "dataset"):
        return _unwrapped(dataset.dataset)
    return dataset if isinstance(dataset, BaseDataset) else None


def _names(dataset: Any) -> list[str] | None:
    if not hasattr(dataset, "cat_ids"):
        return list(dataset.metainfo.get("classes", ())) or None
    # `CocoDataset` numbers its labels in the file's order, whatever order `metainfo` has.
    categories = load(dataset.ann_file, file_format="json", backend_args=dataset.backend_args)["categories"]
    name_of = {category["id"]: category["name"] for category in categories}
    return [name_of[category_id] for category_id in dataset.cat_ids]
