"""Run whatever the accuracy study still lacks, then write its report.

Each finished run is saved at once, so the command can be stopped and started again.
"""

import argparse
import json
import multiprocessing
import os
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import report
from training import Run, train_and_score

HERE = Path(__file__).parent
FILES = {"search": "search.json", "final": "results.json"}


def planned(stage: str, arguments: argparse.Namespace) -> list[Run]:
    """List a stage's runs seed by seed, so that an unfinished study is still balanced."""
    recipes = json.loads((HERE / "recipes.json").read_text())

    def config(steps: list[str]) -> dict[str, Any]:
        return {"type": "sequence", "steps": [recipes["steps"][step] for step in steps]}

    runs = [
        Run(
            dataset=arguments.dataset.resolve().name,
            stage=stage,
            arm=name,
            seed=seed,
            size=arguments.size or arm.get("size", recipes["size"]),
            epochs=arguments.epochs or arm.get("epochs", recipes["epochs"]),
            clean_epochs=arm.get("clean_epochs", 0),
            config=config(arm["steps"]),
        )
        for name, arm in recipes[stage].items()
        for seed in range(arm["seeds"])
    ]
    return sorted(runs, key=lambda run: run.seed)


def load(path: Path) -> list[dict[str, Any]]:
    return list(json.loads(path.read_text())) if path.exists() else []


def save(path: Path, results: list[dict[str, Any]]) -> None:
    lines = (json.dumps(result, separators=(",", ":")) for result in results)
    partial_file = path.with_suffix(".partial")
    partial_file.write_text("[\n" + ",\n".join(lines) + "\n]\n")
    partial_file.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="the dataset's folder")
    parser.add_argument("--splits", nargs=2, default=["train", "val"], metavar=("TRAIN", "SCORED"))
    parser.add_argument("--stage", choices=list(FILES), help="only this stage (default: both, in order)")
    parser.add_argument("--size", type=int, help="the input's side (default: that of recipes.json)")
    parser.add_argument("--epochs", type=int, help="(default: that of recipes.json)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time")
    parser.add_argument("--out", type=Path, default=HERE, help="the folder of the results")
    arguments = parser.parse_args()

    arguments.out.mkdir(parents=True, exist_ok=True)
    work = partial(train_and_score, path=arguments.dataset, split_names=tuple(arguments.splits))
    for stage in [arguments.stage] if arguments.stage else FILES:
        path = arguments.out / FILES[stage]
        done = load(path)
        missing = [run for run in planned(stage, arguments) if not any(asdict(run).items() <= d.items() for d in done)]
        print(f"{stage}: {len(missing)} runs to go", flush=True)
        with multiprocessing.get_context("spawn").Pool(max(1, min(arguments.jobs, len(missing)))) as pool:
            for result in pool.imap_unordered(work, missing):
                save(path, [*load(path), result])
                print("{arm} seed {seed}: AP {ap}, AP50 {ap50}, {cpu_seconds} s".format(**result), flush=True)
    if arguments.stage != "search":
        report.write(arguments.out, HERE.parents[1] / "docs" if arguments.out == HERE else arguments.out)


if __name__ == "__main__":
    main()
