"""Where samples come from."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from . import _native
from ._sample import Sample, pack, unpack


class Source:
    """Samples by index: what a `Loader` reads, and a bank of donor images for a transform."""

    classes: list[str]
    """The names that labels index."""

    def __init__(self, native: _native.Source, classes: Iterable[str], remake: Callable[[], "Source"] | None) -> None:
        self._native = native
        self._remake = remake
        self.classes = list(classes)

    @property
    def keys(self) -> list[str]:
        """Each sample's stable name, as plans and errors use it."""
        return self._native.keys()

    def select(self, indices: Iterable[int]) -> "Source":
        """Return a source of only these samples."""
        chosen = list(indices)
        return Source(self._native.select(chosen), self.classes, partial(self.select, chosen))

    def __len__(self) -> int:
        return len(self._native)

    def __getitem__(self, index: int) -> Sample:
        return unpack(self._native.load(range(len(self))[index]))

    def __reduce__(self) -> tuple[Any, ...]:
        if self._remake is None:
            return Samples, ([self[index] for index in range(len(self))], self.classes)
        return self._remake, ()


class Samples(Source):
    """Copies of samples in memory, each a `Sample` or a tuple of its first fields.

    `white_level` is the value of white, such as 4095 for 12-bit scans. Two channels are two energies
    and four are RGBA, unless `has_alpha` says otherwise.
    """

    def __init__(
        self,
        samples: Iterable[tuple[Any, ...]],
        classes: Iterable[str] = (),
        *,
        white_level: float | None = None,
        has_alpha: bool | None = None,
    ) -> None:
        names = list(classes)
        packed = [pack(*sample[:5], **_known_of(sample)) for sample in samples]
        native = _native.Source.from_samples(packed, names).stating(white_level, has_alpha)
        super().__init__(native, names, None)


def _known_of(sample: tuple[Any, ...]) -> dict[str, Any]:
    """Return what a `Sample` knows beyond its tuple."""
    return {name: getattr(sample, name, None) for name in ("attributes", "white_level", "has_alpha")}


class SyntheticBags(Source):
    """Generated pseudo-colour bags with boxes and masks, for trying things without data."""

    def __init__(self, count: int, size: tuple[int, int] = (440, 448), seed: int = 0) -> None:
        native, classes = _native.Source.synthetic(count, *size, seed)
        super().__init__(native, classes, partial(SyntheticBags, count, size, seed))
