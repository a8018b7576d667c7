"""Donor images for a transform."""

import os
import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from . import _native
from ._dataset import DatasetWarning, Path
from ._source import Source


class Bank:
    """A source of donor images and items, with its classes matched to yours by name.

    A plain source serves as a bank too. A `Loader` matches its classes by itself; a transform, which
    is given only arrays, passes its labels on as they are. So use this where the donors are of
    another dataset.

    Args:
        source: The donors, or the path of a library of items or of a dataset, whose training split is
            taken. Use training images only.
        classes: The names that your labels index. A donor class without a match is an error.
        rename: From a donor class's name to yours.
        exclude: Donor classes to leave out, with any region that shows one.
        white_level: The donors' value of white.
    """

    classes: list[str]
    """The names that the labels of its objects index."""

    def __init__(
        self,
        source: Source | Path,
        classes: Iterable[str] | None = None,
        *,
        rename: Mapping[str, str] | None = None,
        exclude: Iterable[str] = (),
        white_level: float | None = None,
    ) -> None:
        names = None if classes is None else list(classes)
        renamed = dict(rename or {})
        excluded = [exclude] if isinstance(exclude, str) else list(exclude)
        if isinstance(source, str | os.PathLike):
            source = os.path.abspath(source)
            native, report = _native.Bank.open(source)
            if report:
                warnings.warn(f"{source}:\n{report.rstrip()}", DatasetWarning, stacklevel=2)
        else:
            native = native_bank(source)
        self._native = native.adapted(white_level, excluded, renamed, names)
        self._remake = partial(Bank, source, names, rename=renamed, exclude=excluded, white_level=white_level)
        self.classes = self._native.classes()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._remake, ()


def native_bank(bank: Source | Bank) -> _native.Bank:
    """Return what the native code takes as a bank."""
    if isinstance(bank, Bank):
        return bank._native
    if isinstance(bank, Source):
        return bank._native.bank()
    raise TypeError(f"the bank must be a bgmix.Bank, Dataset, Samples or SyntheticBags, not {bank!r}")
