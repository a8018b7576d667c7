"""The study's tables and plot, from the runs that `study.json` asks for."""

from collections import defaultdict
from itertools import permutations
from pathlib import Path
from string import Template

import numpy as np
from matplotlib.figure import Figure

import design
import results
from design import REFERENCE, STAGES
from intervals import Estimate, Seeds, gain
from results import Result
from schema import Study

Arms = dict[str, Seeds]

SECONDS_AN_HOUR = 3600


def write(study: Study, folder: Path, template: Path, page: Path) -> None:
    """Fill in the template from the results in `folder`. The plot goes into `images` beside the page."""
    searched = _finished(study, "search", folder)
    test_runs = _finished(study, "test", folder)
    tested = _by_dataset(test_runs)
    seconds = sum(run["cpu_seconds"] for run in searched + test_runs)
    usual = [run for run in searched if run["epochs"] == study.datasets[run["dataset"]].epochs]
    text = Template(template.read_text()).substitute(
        _named_gains(tested),
        scores=_scores(tested),
        parts=_parts(tested),
        schedule=_schedule(searched),
        search=_search(_by_dataset(usual)),
        core_hours=f"{seconds / SECONDS_AN_HOUR:.1f}",
    )
    if tested:
        (page.parent / "images").mkdir(exist_ok=True)
        _plot(tested, page.parent / "images" / "accuracy.png")
    page.write_text(text)


def _finished(study: Study, stage: str, folder: Path) -> list[Result]:
    stored = results.load(folder / STAGES[stage])
    found = (results.find(stored, run) for run in design.runs(study, stage))
    return [result for result in found if result is not None]


def _by_dataset(runs: list[Result]) -> dict[str, Arms]:
    datasets: dict[str, Arms] = defaultdict(lambda: defaultdict(dict))
    for run in runs:
        datasets[run["dataset"]][run["arm"]][run["seed"]] = run
    return {name: dict(arms) for name, arms in datasets.items()}


def _table(header: list[str], rows: list[list[str]]) -> str:
    if not rows:
        return "There are no such runs."
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows])


def _mean(seeds: Seeds, metric: str = "ap") -> str:
    return f"{np.mean([run[metric] for run in seeds.values()]):.1f}"


def _marked(estimate: Estimate) -> str:
    return f"**{estimate}**" if estimate.excludes_zero() else str(estimate)


def _gain(arms: Arms, name: str) -> str:
    return "" if name == REFERENCE else _marked(gain(arms[name], arms[REFERENCE]))


def _scores(datasets: dict[str, Arms]) -> str:
    rows = []
    for dataset, arms in datasets.items():
        for name, seeds in arms.items():
            levels = [_mean(seeds, metric) for metric in ("ap50", "ap75", "ap")]
            rows.append([f"`{dataset}`", f"`{name}`", str(len(seeds)), *levels, _gain(arms, name)])
    return _table(["data", "arm", "seeds", "AP50", "AP75", "AP", f"gain over `{REFERENCE}`"], rows)


def _parts(datasets: dict[str, Arms]) -> str:
    """One table for each dataset that has several test sets."""
    tables = []
    for dataset, arms in datasets.items():
        names = next(iter(arms[REFERENCE].values())).get("parts", {})
        parts = [_part(arms, name) for name in names]
        rows = [[f"`{arm}`", *(f"{_mean(part[arm])} {_gain(part, arm)}".strip() for part in parts)] for arm in arms]
        if parts:
            tables.append(_table([f"`{dataset}`", *(f"`{name}`: AP, gain" for name in names)], rows))
    return "\n\n".join(tables)


def _part(arms: Arms, name: str) -> Arms:
    return {arm: {seed: run["parts"][name] for seed, run in seeds.items()} for arm, seeds in arms.items()}


def _named_gains(datasets: dict[str, Arms]) -> dict[str, str]:
    """For a template's prose: `$pidray_128_paper_over_geometry`, and so on for any two arms with the same seeds."""
    return {
        f"{dataset}_{name}_over_{other}".replace("-", "_"): _marked(gain(arms[name], arms[other]))
        for dataset, arms in datasets.items()
        for name, other in permutations(arms, 2)
        if arms[name].keys() <= arms[other].keys()
    }


def _schedule(searched: list[Result]) -> str:
    """The baseline's held-out AP after schedules of several lengths, with its first seed."""
    baselines: dict[str, list[Result]] = defaultdict(list)
    for run in sorted(searched, key=lambda run: run["epochs"]):
        if run["arm"] == "baseline":
            baselines[run["dataset"]].append(run)
    rows = []
    for dataset, all_seeds in baselines.items():
        first_seed = min(run["seed"] for run in all_seeds)
        runs = [run for run in all_seeds if run["seed"] == first_seed]
        epochs = ", ".join(str(run["epochs"]) for run in runs)
        levels = [", ".join(f"{run[metric]:.1f}" for run in runs) for metric in ("ap", "ap50")]
        rows.append([f"`{dataset}`", epochs, *levels])
    return _table(["data", "epochs", "AP", "AP50"], rows)


def _search(datasets: dict[str, Arms]) -> str:
    def each_seed(seeds: Seeds) -> str:
        return ", ".join(f"{seeds[seed]['ap']:.1f}" for seed in sorted(seeds))

    names = dict.fromkeys(name for arms in datasets.values() for name in arms)
    rows = [[f"`{name}`", *(each_seed(arms.get(name, {})) for arms in datasets.values())] for name in names]
    return _table(["candidate", *(f"`{dataset}`" for dataset in datasets)], rows)


def _plot(datasets: dict[str, Arms], path: Path) -> None:
    names = list(dict.fromkeys(name for arms in datasets.values() for name in arms if name != REFERENCE))
    figure = Figure(figsize=(2.6 * len(datasets), 1.2 + 0.3 * len(names)), layout="constrained")
    panels = figure.subplots(1, len(datasets), sharey=True, squeeze=False)[0]
    for axes, (dataset, arms) in zip(panels, datasets.items(), strict=True):
        shown = [name for name in names if name in arms]
        gains = np.array([gain(arms[name], arms[REFERENCE]) for name in shown])
        axes.axvline(0, color="grey", linewidth=1)
        axes.errorbar(gains[:, 0], list(map(names.index, shown)), xerr=gains[:, 1], fmt="o", color="#1f5fbf", capsize=3)
        axes.set_title(dataset)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].invert_yaxis()
    figure.supxlabel(f"AP gained over {REFERENCE}, with 95% interval", fontsize="medium")
    figure.savefig(path, dpi=130)
