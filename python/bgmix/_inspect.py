"""What a dataset holds."""

from typing import Any

from ._dataset import Dataset, Path, open_all_splits, refuse_reading, without_warnings
from ._report import Report


def inspect(dataset: Dataset | Path, *, decode: bool = True, **reading: Any) -> Report:
    """Report on all of a dataset's splits: classes, sizes, repairs, pixel ranges, and images that leak across them.

    Args:
        dataset: A dataset, or its path.
        decode: False leaves out what needs the images' pixels.
        reading: With a path, `format`, `images`, `labels`, `voc_one_based` and `skip_invalid`, as for `Dataset`.
    """
    if isinstance(dataset, Dataset):
        refuse_reading(reading)
        return Report(*dataset._all_splits.inspect(decode))
    return Report(*without_warnings(open_all_splits, dataset, verify_images=decode, **reading).inspect(decode))
