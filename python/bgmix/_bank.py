"""Donor images for a transform."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from . import _native
from ._dataset import Path, warn_of, without_warnings
from ._source import AnySource, Source, as_source


class Bank:
    """A source of donor images and items, with its classes matched to yours by name.

    A plain source serves as a bank too. A `Loader` matches its classes by itself; a transform, which
    is given only arrays, passes its labels on as they are. So use this where the donors are of
    another dataset.

    Args:
        source: The donors, or the path of a library of items or of a dataset, whose training split is
            taken. Use training images only.
        classes: The names that your labels index. A donor class without a match is an error.
        split: The split of a dataset that is given by its path.
        rename: From a donor class's name to yours.
        exclude: Donor classes to leave out, with any region that shows one.
        white_level: The donors' value of white.
    """

    classes: list[str]
    """The names that the labels of its objects index."""
    _native: _native.Bank
    _is_matched: bool

    def __init__(
        self,
        source: "Donors",
        classes: Iterable[str] | None = None,
        *,
        split: str | None = None,
        rename: Mapping[str, str] | None = None,
        exclude: Iterable[str] = (),
        white_level: float | None = None,
    ) -> None:
        names = None if classes is None else list(classes)
        renamed = dict(rename or {})
        excluded = [exclude] if isinstance(exclude, str) else list(exclude)
        if isinstance(source, str | os.PathLike):
            source = os.path.abspath(source)
            native, report = _native.Bank.open(source, split)
            warn_of(source, report)
        elif split is not None:
            raise ValueError(f"split={split!r} needs a dataset's path, not {source!r}")
        else:
            source = source if isinstance(source, Bank) else as_source(source)
            native = native_bank(source)
        self._native = native.adapted(white_level, excluded, renamed, names)
        options = {"split": split, "rename": renamed, "exclude": excluded, "white_level": white_level}
        self._remake = partial(without_warnings, Bank, source, names, **options)
        self._is_matched = names is not None or (isinstance(source, Bank) and source._is_matched)
        self._is_library = self._native.is_library()
        self.classes = self._native.classes()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._remake, ()


Donors = Bank | AnySource | Path
"""A bank, or anything that makes one."""


def as_bank(donors: Donors | None) -> Bank | None:
    """Open the donors once, for many calls."""
    return donors if donors is None or isinstance(donors, Bank) else Bank(donors)


def native_bank(bank: Source | Bank) -> _native.Bank:
    """Return what the native code takes as a bank."""
    if isinstance(bank, Bank):
        return bank._native
    if isinstance(bank, Source):
        return as_source(bank)._native.bank()
    raise TypeError(f"the bank must be a bgmix.Bank or Source, not {bank!r}; wrap it once in bgmix.Bank")


def open_native(donors: Donors | None) -> _native.Bank | None:
    """Open the donors, if there are any, for one job of the native code."""
    bank = as_bank(donors)
    return None if bank is None else bank._native
