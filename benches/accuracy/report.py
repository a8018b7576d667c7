"""Write docs/accuracy.md and its plot from results.json and search.json."""

import json
from collections import defaultdict
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

HERE = Path(__file__).parent
METRICS = ("ap", "ap50", "ap75")
TARGET = 3.4

Result = dict[str, Any]
Arms = dict[str, dict[int, Result]]


class Estimate(NamedTuple):
    """A mean with half the width of its 95% interval."""

    mean: float
    margin: float

    def gain(self) -> str:
        text = f"{self.mean:+.1f} ({self.mean - self.margin:+.1f}, {self.mean + self.margin:+.1f})".replace("-", "−")
        return f"**{text}**" if abs(self.mean) > self.margin else text


def estimate(runs: dict[int, Result], metric: str, baseline: dict[int, Result] | None = None) -> Estimate:
    """Return the mean over seeds, or the mean difference from the baseline's runs of the same seeds.

    Its variance is that over seeds plus that over resamples of the scored images, and the degrees
    of freedom are Satterthwaite's.
    """

    def values(run: Result) -> list[float]:
        return [run[metric], *run["resampled"][metric]]

    seeds = [seed for seed in runs if baseline is None or seed in baseline]
    table = np.array([np.subtract(values(runs[seed]), values(baseline[seed]) if baseline else 0) for seed in seeds])
    if len(seeds) < 2:
        return Estimate(float(table[:, 0].mean()), np.inf)
    over_seeds, over_images = table[:, 0].var(ddof=1) / len(seeds), table[:, 1:].mean(0).var(ddof=1)
    variance = over_seeds + over_images
    freedom = variance**2 / (over_seeds**2 / (len(seeds) - 1) + over_images**2 / (table.shape[1] - 2))
    return Estimate(float(table[:, 0].mean()), float(stats.t.ppf(0.975, freedom) * np.sqrt(variance)))


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows])


def by_arm(results: list[Result], part: str | None = None) -> Arms:
    """Group runs by arm and seed, best arm first; with `part`, only that part of each run."""
    arms: Arms = defaultdict(dict)
    for result in results:
        arms[result["arm"]][result["seed"]] = result[part] if part else result
    return dict(sorted(arms.items(), key=lambda arm: -np.mean([run["ap"] for run in arm[1].values()])))


def scores(arms: Arms) -> str:
    rows = []
    for name, runs in arms.items():
        rows.append([f"`{name}`", str(len(runs))])
        for metric in METRICS:
            level = estimate(runs, metric)
            gain = "" if name == "baseline" else estimate(runs, metric, arms["baseline"]).gain()
            rows[-1] += [f"{level.mean:.1f} ± {level.margin:.1f}", gain]
    return markdown(["arm", "seeds", "AP", "gain", "AP50", "gain", "AP75", "gain"], rows)


def search(results: list[Result]) -> str:
    rows = []
    for name, runs in by_arm(results).items():
        first, each = runs[min(runs)], ", ".join(f"{runs[seed]['ap']:.1f}" for seed in sorted(runs))
        rows.append([f"`{name}`", *(str(first[key]) for key in ("size", "epochs", "clean_epochs")), each])
    return markdown(["candidate", "size", "epochs", "of them clean", "AP of each seed"], rows)


def plot(panels: dict[str, Arms], path: Path) -> None:
    names = [name for name in next(iter(panels.values())) if name != "baseline"][::-1]
    figure = Figure(figsize=(9, 1.2 + 0.3 * len(names)), layout="constrained")
    for axes, (title, arms) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        gains = np.array([estimate(arms[name], "ap", arms["baseline"]) for name in names])
        axes.axvline(0, color="grey", linewidth=1)
        axes.errorbar(gains[:, 0], names, xerr=gains[:, 1], fmt="o", color="#1f5fbf", capsize=3)
        axes.set(title=title, xlabel="AP gained over the baseline, with 95% interval")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def section(results: list[Result], name: str, out: Path) -> str:
    """Report one dataset at one input size and schedule."""
    plain, cluttered = by_arm(results), by_arm(results, "synthetic_clutter")
    plot({"Real scans": plain, "With synthetic clutter": cluttered}, out / "images" / f"accuracy-{name}.png")
    gain, first = estimate(plain["recommended"], "ap", plain["baseline"]), results[0]
    return Template((HERE / "section.md").read_text()).substitute(
        first,
        name=name,
        trained=first["images"][0],
        scored=first["images"][1],
        scores=scores(plain),
        cluttered=scores(cluttered),
        recommended=gain.gain(),
        paper=estimate(plain["paper"], "ap", plain["baseline"]).gain(),
        over_turns=estimate(plain["recommended"], "ap", plain["turns"]).gain(),
        verdict="meets" if gain.mean >= TARGET and gain.mean > gain.margin else "misses",
        target=TARGET,
    )


def write(folder: Path, out: Path) -> None:
    """Read the results in `folder`, and write `accuracy.md` and `images/` into `out`."""
    studies = defaultdict(list)
    for result in json.loads((folder / "results.json").read_text()):
        studies["{dataset}-{size}-{epochs}".format(**result)].append(result)
    (out / "images").mkdir(parents=True, exist_ok=True)
    searched = json.loads((folder / "search.json").read_text()) if (folder / "search.json").exists() else []
    page = Template((HERE / "page.md").read_text()).substitute(
        sections="\n".join(section(results, name, out) for name, results in studies.items()),
        search=search([result for result in searched if result["dataset"] == searched[0]["dataset"]]),
    )
    (out / "accuracy.md").write_text(page)
