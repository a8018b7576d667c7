"""Python values as the JSON that the native code reads."""

import json
import os
from collections.abc import Mapping
from typing import Any


def to_json(value: object) -> str:
    """Write a value that may hold transforms, paths and NumPy values."""
    return json.dumps(value, default=_plain, allow_nan=False)


def _plain(item: Any) -> Any:
    if hasattr(item, "_json"):
        return json.loads(item._json)
    if isinstance(item, Mapping):
        return dict(item)
    if isinstance(item, os.PathLike):
        return os.fspath(item)
    if hasattr(item, "tolist"):
        return item.tolist()
    raise TypeError(f"a config cannot hold {item!r}")
