"""Where samples come from."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any, Protocol, SupportsIndex, runtime_checkable

from . import _native
from ._sample import Sample, pack_sample, unpack


@runtime_checkable
class AnySource(Protocol):
    """A `Source`, or an object of your own such as `LazySamples` takes."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Any: ...


class Source:
    """Samples by index or by key: what a `Loader` reads, and a bank of donor images for a transform."""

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

    def index(self, key: str) -> int:
        """Return the index of the sample with this key."""
        if key not in self._index_of:
            raise KeyError(f"no sample has the key {key!r}; the first keys are {self.keys[:3]}")
        return self._index_of[key]

    @cached_property
    def _index_of(self) -> dict[str, int]:
        return {key: index for index, key in enumerate(self.keys)}

    def _locate(self, which: SupportsIndex | str) -> int:
        return self.index(which) if isinstance(which, str) else range(len(self))[which]

    def select(self, indices: Iterable[SupportsIndex | str]) -> "Source":
        """Return a source of only the samples with these indices or keys."""
        source = as_source(self)
        chosen = [source._locate(which) for which in indices]
        return Source(source._native.select(chosen), source.classes, partial(source.select, chosen))

    def __len__(self) -> int:
        return len(self._native)

    def __getitem__(self, index: SupportsIndex | str) -> Sample:
        return unpack(self._native.load(self._locate(index)))

    def __reduce__(self) -> str | tuple[Any, ...]:
        if not hasattr(self, "_native"):
            return object.__new__, (type(self),), self.__dict__
        if self._remake is None or _reads_by_itself(self):
            return Samples, ([self[index] for index in range(len(self))], self.classes)
        return self._remake, ()


class Samples(Source):
    """Copies of samples in memory, each a `Sample`, a tuple of its first fields, or a dict of them.

    `white_level` is the value of white, such as 4095 for 12-bit scans. Two channels are two energies
    and four are RGBA, unless `has_alpha` says otherwise.
    """

    def __init__(
        self,
        samples: Iterable[Any],
        classes: Iterable[str] = (),
        *,
        white_level: float | None = None,
        has_alpha: bool | None = None,
    ) -> None:
        names = list(classes)
        native = _native.Source.from_samples([_pack(sample, names) for sample in samples], names)
        super().__init__(native.stating(white_level, has_alpha), names, None)


class LazySamples(Source):
    """A source of your own: any object with a length, whose items are what `Samples` takes.

    It is read when a sample is needed, on the loader's threads. The same index must always give the same sample.

    Args:
        samples: Your object.
        classes: The names that its labels index; by default its `classes`, if it has them.
        white_level: The value of white, such as 4095 for 12-bit scans.
        has_alpha: Whether the last of two or four channels is alpha.
        thread_safe: Let several threads read at once, which pays if reading releases the GIL.
    """

    def __init__(
        self,
        samples: AnySource,
        classes: Iterable[str] | None = None,
        *,
        white_level: float | None = None,
        has_alpha: bool | None = None,
        thread_safe: bool = False,
    ) -> None:
        if not isinstance(samples, AnySource) or isinstance(samples, str | bytes | Mapping):
            raise TypeError(f"a source must be a bgmix.Dataset, or have a length and samples by index, not {samples!r}")
        names = list(getattr(samples, "classes", ()) if classes is None else classes)
        native = _native.Source.from_callable(
            lambda index: _pack(samples[index], names), len(samples), names, thread_safe
        )
        remake = partial(
            LazySamples, samples, names, white_level=white_level, has_alpha=has_alpha, thread_safe=thread_safe
        )
        super().__init__(native.stating(white_level, has_alpha), names, remake)


class SyntheticBags(Source):
    """Generated pseudo-colour bags with boxes and masks, for trying things without data."""

    def __init__(self, count: int, size: tuple[int, int] = (440, 448), seed: int = 0) -> None:
        native, classes = _native.Source.synthetic(count, *size, seed)
        super().__init__(native, classes, partial(SyntheticBags, count, size, seed))


def _pack(sample: Any, classes: list[str]) -> tuple[Any, ...]:
    packed = pack_sample(sample)
    _, (_, labels, *_), *_ = packed
    if classes and labels is not None and labels.max(initial=0) >= len(classes):
        raise ValueError(f"label {labels.max()} is not an index into the classes {classes}; labels count from 0")
    return packed


def as_source(source: AnySource) -> Source:
    """Return a source that the native code can read."""
    return source if isinstance(source, Source) and not _reads_by_itself(source) else LazySamples(source)


def _reads_by_itself(source: Source) -> bool:
    """Tell a user's subclass whose samples are not those of its native half."""
    return type(source).__getitem__ is not Source.__getitem__
