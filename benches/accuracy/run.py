"""Run whatever the accuracy study still lacks, then write its report.

Each finished run is saved at once, so the command can be stopped and started again.
"""

import argparse
import multiprocessing
import os
import signal
import sys
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch

import data
import design
import report
import results
import scoring
from design import STAGES, Run
from detector import has_bfloat16
from results import Result
from schema import Study
from training import train

HERE = Path(__file__).resolve().parent
RESAMPLES = 200


def execute(run: Run, folder: Path) -> Result:
    """Train one detector, and score its last epoch."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    splits = data.open_splits(folder / run.folder, tuple(run.tests), run.held_out)
    if run.scans > len(splits.train):
        raise ValueError(f"{run.dataset}: {run.scans} scans are asked for, but only {len(splits.train)} remain")

    start = time.process_time()
    scans = splits.train.select(range(run.scans))
    model = train(run, scans if run.masks else data.without_masks(scans))
    classes = len(splits.train.classes)
    scored = splits.tests if run.stage == "test" else {"held_out": splits.held_out}
    resamples = RESAMPLES if run.stage == "test" else 0
    parts = {name: scoring.detect(model, source, run.scored_view) for name, source in scored.items()}

    result = asdict(run) | scoring.score([scan for part in parts.values() for scan in part], classes, resamples)
    if len(parts) > 1:
        result["parts"] = {name: scoring.score(part, classes, resamples) for name, part in parts.items()}
    result["scored"] = {name: len(part) for name, part in parts.items()}
    device = next(model.parameters()).device
    seconds = round(time.process_time() - start)
    return result | {"device": device.type, "bfloat16": has_bfloat16(device), "cpu_seconds": seconds}


def complete(study: Study, stage: str, path: Path, folder: Path, jobs: int) -> None:
    """Add the stage's missing runs to the results at `path`."""
    done = results.load(path)
    missing = [run for run in design.runs(study, stage) if results.find(done, run) is None]
    print(f"{stage}: {len(missing)} runs to go", flush=True)
    if not missing:
        return
    # Only this process hears Ctrl-C, and it ends the workers.
    deaf = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    with multiprocessing.get_context("spawn").Pool(min(jobs, len(missing)), deaf) as pool:
        for result in pool.imap_unordered(partial(execute, folder=folder), missing):
            results.append(path, result)
            print("{dataset}, {arm}, seed {seed}: AP {ap}, in {cpu_seconds} s".format(**result), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the datasets")
    parser.add_argument("--study", type=Path, default=HERE / "study.json", help="a JSON file; results go beside it")
    parser.add_argument("--stage", choices=STAGES, help="only this stage (default: both, in order)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time")
    arguments = parser.parse_args()

    study = design.load(arguments.study)
    out = arguments.study.resolve().parent
    for stage in [arguments.stage] if arguments.stage else STAGES:
        complete(study, stage, out / STAGES[stage], arguments.data, arguments.jobs)

    if arguments.stage == "search":
        return
    if out == HERE:
        report.write(study, out, HERE / "page.md", HERE.parents[1] / "docs" / "accuracy.md")
    else:
        report.write(study, out, HERE / "tables.md", out / "accuracy.md")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command goes on from the finished runs.")
