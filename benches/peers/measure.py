"""Timing the peers, reading criterion's times, and printing tables."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))

# As in benches/common/mod.rs.
SEED = 42
DRAWS = 16
SIZES = [(440, 448), (1225, 954), (4000, 3000)]


def cargo(*arguments: str) -> None:
    done = subprocess.run(["cargo", *arguments], cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)


def example(name: str, *arguments: object) -> list[str]:
    """Return the command line of a built example."""
    return [str(TARGET / "release" / "examples" / name), *map(str, arguments)]


def criterion(bench: str, prefix: str) -> dict[str, dict[str, float]]:
    """Run the groups whose names start with `prefix`; return median microseconds a call."""
    start = time.time()
    cargo("bench", "--bench", bench, "--", f"^{prefix} ")
    times: dict[str, dict[str, float]] = {}
    for path in sorted((TARGET / "criterion").glob("*/*/new/benchmark.json"), key=os.path.getmtime):
        if path.stat().st_mtime >= start:
            case = json.loads(path.read_text())
            nanoseconds = json.loads(path.with_name("estimates.json").read_text())["median"]["point_estimate"]
            group = times.setdefault(case["group_id"].removeprefix(f"{prefix} "), {})
            group[case["function_id"]] = nanoseconds / 1000 / case["throughput"]["Elements"]
    return times


def microseconds(call: Callable[[int], object], draws: int = DRAWS, seconds: float = 0.15) -> float:
    """Return the median, over rounds of `call(0)` to `call(draws - 1)`, of the time a call takes."""
    rounds: list[float] = []
    call(0)
    while not rounds or sum(rounds) < seconds or (len(rounds) < 3 and sum(rounds) < 7 * seconds):
        start = time.perf_counter()
        for index in range(draws):
            call(index)
        rounds.append(time.perf_counter() - start)
    return statistics.median(rounds) / draws * 1e6


def require_close(ours: Image, theirs: Image, levels: float, what: str) -> None:
    difference = np.abs(ours.astype(np.float32) - theirs).max()
    if difference > levels:
        raise AssertionError(f"{what}: the peer's output differs by {difference} levels")


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        return (f"{value:,.0f}" if value >= 100 else f"{value:.3g}") if isinstance(value, float) else str(value)

    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)


def times(ratio: float) -> str:
    return f"{ratio:.1f}×" if ratio >= 2.05 else f"{ratio:.2f}×"
