"""Any pipeline, from its config, which the Rust core checks and runs."""

import json
import os
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _native
from ._bank import Bank, native_bank
from ._json import to_json
from ._sample import Attributes, Sample, pack, unpack
from ._source import Source

Config = Mapping[str, Any] | str | os.PathLike[str] | _native.Transform
"""A config as a dict, a JSON file, a preset's name or a transform."""


def _restore(cls: type["Transform"], text: str) -> "Transform":
    transform = cls.__new__(cls)
    Transform.__init__(transform, json.loads(text))
    return transform


class Transform(_native.Transform):
    """Any pipeline, from a config: a dict, a JSON file, or a preset's name such as "physical".

    `apply` works in place. Calling the transform returns a new `Sample`.
    """

    def __init__(self, config: Config) -> None:
        if isinstance(config, str) and config.isidentifier():
            self._json = to_json({"type": "preset", "name": config})
        elif isinstance(config, str | os.PathLike):
            self._json = self._read(config)
        else:
            self._json = to_json(config)
        self._configure(self._json)

    @property
    def config(self) -> dict[str, Any]:
        """The config, with presets and defaults in full."""
        return dict(json.loads(self._config_in_full()))

    def __call__(
        self,
        image: NDArray[Any],
        boxes: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        masks: ArrayLike | None = None,
        crowd: ArrayLike | None = None,
        *,
        seed: int | None = None,
        epoch: int = 0,
        index: int = 0,
        bank: Source | Bank | None = None,
        attributes: Attributes | None = None,
        bgr: bool = False,
        white_level: float | None = None,
        has_alpha: bool | None = None,
    ) -> Sample:
        """Return a new image and labels, and leave the inputs alone.

        `bank` holds the donor images of Mixup, Copy-Paste and threat projection. `attributes` has a
        dict for each object, which stays with it. The other keywords are those of `apply`.
        """
        packed = pack(
            image, boxes, labels, masks, crowd, attributes=attributes, white_level=white_level, has_alpha=has_alpha
        )
        return unpack(*self._call(packed, (seed, epoch, index), None if bank is None else native_bank(bank), bgr))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self._json), self.__dict__

    def __repr__(self) -> str:
        return f"Transform({json.loads(self._json)})"


def replay(
    plan: _native.Plan,
    image: NDArray[Any],
    boxes: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    masks: ArrayLike | None = None,
    crowd: ArrayLike | None = None,
    *,
    bank: Source | Bank | None = None,
    attributes: Attributes | None = None,
    bgr: bool = False,
    has_alpha: bool | None = None,
) -> Sample:
    """Paint any plan on a copy of an image and its labels."""
    packed = pack(image, boxes, labels, masks, crowd, attributes=attributes, has_alpha=has_alpha)
    return unpack(plan._replay(packed, None if bank is None else native_bank(bank), bgr), plan)
