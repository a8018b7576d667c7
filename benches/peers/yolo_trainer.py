"""What the Ultralytics trainer's batches cost beyond the loader's own, at 640.

python benches/peers/yolo_trainer.py path/to/pidray-yolo-seg test
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bgmix
from bgmix.ultralytics import trainer

MODELS = {"detect": "yolo11n.yaml", "segment": "yolo11n-seg.yaml"}
BATCH = 16
ROUNDS = 15


def seconds(batches: Iterable[Any]) -> float:
    start = time.perf_counter()
    for _ in batches:
        pass
    return time.perf_counter() - start


def compare(data: Path, task: str, cache: bool) -> str:
    """Time the same epoch in turns, from the loader and through the adapter."""
    options = {"model": MODELS[task], "task": task, "data": str(data), "cache": cache, "project": str(data.parent)}
    run = trainer()(overrides=options | {"device": "cpu"})
    run.setup_model()
    adapted = run.get_dataloader(run.data["train"], BATCH, -1)
    seconds(adapted)
    rounds = [(seconds(adapted.loader.epoch(0)), seconds(adapted)) for _ in range(ROUNDS)]
    rate = len(adapted.dataset) / statistics.median(plain for plain, _ in rounds)
    added = statistics.median(through / plain - 1 for plain, through in rounds)
    return (
        f"{task}, {'cached' if cache else 'from files'}: {rate:.0f} images a second, and the adapter adds {added:+.1%}"
    )


def main() -> None:
    path, split = sys.argv[1:]
    dataset = bgmix.Dataset(path, split)
    # Ultralytics writes beside what it reads, so it gets a copy.
    with tempfile.TemporaryDirectory() as folder:
        for kind in "images", "labels":
            shutil.copytree(Path(path, split, kind), Path(folder, kind))
        data = Path(folder, "data.yaml")
        data.write_text(f"train: images\nval: images\nnames: {dataset.classes}\n")
        lines = [compare(data, task, cache) for task in MODELS for cache in (False, True)]
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
