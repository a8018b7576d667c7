import os
from collections.abc import Sequence
from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Path = str | os.PathLike[str]
_Parts = tuple[Any, ...]

@final
class Plan:
    """Everything that a transform did to one image. `Plan(json)` reads a stored one."""

    def __new__(cls, json: str) -> Plan: ...
    @property
    def ops(self) -> list[dict[str, Any]]:
        """The operations, as dicts."""
    @property
    def skipped(self) -> list[str]:
        """Why something that was drawn was left out."""
    @property
    def changes_pixels(self) -> bool:
        """Whether any pixel may have changed."""
    @property
    def changes_geometry(self) -> bool:
        """Whether the image's size changed, or where its points lie."""
    @property
    def changes_labels(self) -> bool:
        """Whether any box or mask, or the list of objects, may have changed."""
    def to_json(self) -> str:
        """The plan as JSON, as Rust writes it."""
    def to_dict(self) -> dict[str, Any]:
        """The plan as plain Python values."""
    def apply(self, image: NDArray[Any], *, bgr: bool = False, has_alpha: bool | None = None) -> None:
        """Replay, in place, a plan that keeps size and labels."""
    def to_original(self, boxes: ArrayLike) -> NDArray[np.float32]:
        """Map N×4 boxes back to the original image. One that lies wholly outside becomes zeros."""
    def __getitem__(self, key: str, /) -> Any: ...
    def _replay(self, packed: _Parts, bank: Bank | None, bgr: bool) -> _Parts: ...

class Transform:
    def apply(
        self,
        image: NDArray[Any],
        boxes: ArrayLike | None = None,
        seed: int | None = None,
        epoch: int = 0,
        index: int = 0,
        *,
        bgr: bool = False,
        white_level: float | None = None,
        has_alpha: bool | None = None,
    ) -> Plan:
        """Transform `image` in place, without the GIL, and return the plan."""
    @property
    def white_level(self) -> float | None:
        """The white level that the config states, if it does."""
    def _configure(self, json: str) -> None: ...
    def _call(
        self, packed: _Parts, key: tuple[int | None, int, int], bank: Bank | None, bgr: bool
    ) -> tuple[_Parts, Plan]: ...
    @staticmethod
    def _read(path: _Path) -> str: ...

@final
class Source:
    @staticmethod
    def synthetic(len: int, width: int, height: int, seed: int) -> tuple[Source, list[str]]: ...
    @staticmethod
    def from_samples(samples: Sequence[_Parts], classes: Sequence[str]) -> Source: ...
    def stating(self, white_level: float | None, has_alpha: bool | None) -> Source: ...
    def bank(self) -> Bank: ...
    def energies(self) -> int | None: ...
    def select(self, indices: Sequence[int]) -> Source: ...
    def keys(self) -> list[str]: ...
    def load(self, index: int) -> _Parts: ...
    def __len__(self) -> int: ...

@final
class Bank:
    @staticmethod
    def open(path: _Path) -> tuple[Bank, str]: ...
    def adapted(
        self, white_level: float | None, exclude: Sequence[str], rename: dict[str, str], classes: Sequence[str] | None
    ) -> Bank: ...
    def classes(self) -> list[str]: ...

@final
class Epoch:
    def __iter__(self) -> Epoch: ...
    def __next__(self) -> _Parts: ...

@final
class Loader:
    def __new__(
        cls, source: Source, transform: Transform, bank: Bank | None, options: str, normalise: bool
    ) -> Loader: ...
    def resume(self, epoch: int, batch: int, masks: bool) -> Epoch: ...
    def __len__(self) -> int: ...

def open_dataset(
    path: _Path,
    split: str | None,
    format: str | None,
    folders: tuple[_Path | None, _Path | None],
    voc_one_based: bool,
    skip_invalid: bool,
) -> tuple[Source, list[tuple[int, str]], str]: ...
