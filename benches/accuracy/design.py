"""The runs that `study.json` asks for."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import bgmix
from schema import Config, Study

# The search scores held-out training scans, and only the last stage the test sets.
STAGES = {"search": "search.json", "test": "results.json"}
# Every gain is over this arm.
REFERENCE = "geometry"


@dataclass(frozen=True)
class Run:
    """All that decides a run's result. Configs are spelt out, so a changed preset makes a new run."""

    stage: str
    dataset: str
    arm: str
    seed: int
    folder: str
    tests: list[str]
    held_out: int
    scans: int
    masks: bool
    epochs: int
    config: Config
    balanced: bool
    # What the last epochs run instead of `config`, if anything.
    closing: Config | None
    # What follows the config in training, and what a scored scan goes through.
    train_view: Config
    scored_view: Config


def load(path: Path) -> Study:
    """Read a study, and refuse now what would otherwise fail after hours of training."""
    try:
        study = Study.model_validate_json(path.read_text(encoding="utf-8-sig"))
        planned = {stage: runs(study, stage) for stage in STAGES}
        _check_pairs(planned["test"])
    except KeyError as error:
        raise ValueError(f"{path}: {error} is needed, but not defined") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return study


def runs(study: Study, stage: str) -> list[Run]:
    """List a stage's runs seed by seed, so that an unfinished study is still paired."""
    planned = [
        _run(study, stage, dataset, arm, seed, length)
        for group in (study.test if stage == "test" else study.search)
        for dataset in group.datasets or study.datasets
        for length in group.lengths
        for arm in group.arms
        for seed in group.seeds
    ]
    distinct = [run for index, run in enumerate(planned) if run not in planned[:index]]
    return sorted(distinct, key=lambda run: run.seed)


def _run(study: Study, stage: str, dataset: str, arm: str, seed: int, length: float) -> Run:
    setting = study.datasets[dataset]
    recipe = study.arms[arm]
    if stage == "test" and length != 1:
        raise ValueError(f"a length of {length} is only for the search; test runs take their dataset's epochs")

    def spelt_out(names: list[str]) -> Config:
        return dict(bgmix.Sequence([study.steps[name] for name in names]).config)

    return Run(
        stage=stage,
        dataset=dataset,
        arm=arm,
        seed=seed,
        folder=setting.folder,
        tests=setting.tests,
        held_out=setting.held_out,
        scans=setting.scans,
        masks=setting.masks,
        epochs=max(round(length * setting.epochs), 1),
        config=spelt_out(recipe.steps),
        balanced=recipe.balanced,
        closing=None if recipe.closing is None else spelt_out(recipe.closing),
        train_view=spelt_out(setting.train_view),
        scored_view=spelt_out(setting.scored_view),
    )


def _check_pairs(test_runs: list[Run]) -> None:
    """Refuse test runs from which no gain with an interval follows."""
    seeds: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for run in test_runs:
        seeds[run.dataset][run.arm].add(run.seed)
    for dataset, arms in seeds.items():
        if arms.keys() == {REFERENCE}:
            raise ValueError(f"{dataset} has no arm to compare with {REFERENCE}")
        for arm, own in arms.items():
            if unpaired := own - arms.get(REFERENCE, set()):
                raise ValueError(f"{dataset}, {arm}, seed {min(unpaired)} has no {REFERENCE} run to pair with")
            if len(own) < 2:
                raise ValueError(f"{dataset}, {arm} has one seed, and an interval needs two")
