"""The keys of `study.json`."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, NonNegativeInt, PositiveFloat, PositiveInt

Config = dict[str, Any]

BATCH = 16


class Entry(BaseModel, extra="forbid", strict=True):
    """A misspelt key is refused, since it would run another experiment than was meant."""


class Dataset(Entry):
    """The scans of a run, and its schedule."""

    # Within the data folder. It needs a split named `train`.
    folder: str
    # The splits that the test stage scores, together and apart.
    tests: Annotated[list[str], Field(min_length=1)]
    # How many scans of `train` the search scores. They are never trained on.
    held_out: PositiveInt
    # How many of the others are trained on.
    scans: Annotated[int, Field(ge=BATCH)]
    # If false, training sees only the boxes.
    masks: bool = True
    epochs: PositiveInt
    # Names of steps: those that follow an arm's in training, and those that a scored scan goes through.
    train_view: list[str]
    scored_view: list[str]


class Arm(Entry):
    """One way to augment."""

    # Names of steps, in order.
    steps: list[str]
    # The loader's balanced sampling.
    balanced: bool = False
    # The steps that take over for the last epochs.
    closing: list[str] | None = None


class Group(Entry):
    """One run for each combination of these."""

    # All, unless some are named.
    datasets: list[str] | None = None
    arms: Annotated[list[str], Field(min_length=1)]
    seeds: Annotated[list[NonNegativeInt], Field(min_length=1)]
    # Multiples of the dataset's epochs.
    lengths: Annotated[list[PositiveFloat], Field(min_length=1)] = [1]


class Study(Entry):
    """Named parts, and the runs of each stage."""

    datasets: dict[str, Dataset]
    # bgmix's configs.
    steps: dict[str, Config]
    arms: dict[str, Arm]
    search: list[Group] = []
    test: list[Group] = []
