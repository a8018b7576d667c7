"""The files of finished runs: a JSON list with one run on each line."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from design import Run

Result = dict[str, Any]


def load(path: Path) -> list[Result]:
    return list(json.loads(path.read_text())) if path.exists() else []


def find(results: list[Result], run: Run) -> Result | None:
    wanted = asdict(run).items()
    return next((result for result in results if wanted <= result.items()), None)


def append(path: Path, result: Result) -> None:
    """Add a run. The file is replaced in one step, so stopping the study never damages it."""
    lines = (json.dumps(each, separators=(",", ":")) for each in [*load(path), result])
    partial_file = path.with_suffix(".partial")
    partial_file.write_text("[\n" + ",\n".join(lines) + "\n]\n")
    partial_file.replace(path)
