import os
import subprocess
from pathlib import Path

import pytest

import bgmix

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
ROOT = Path(__file__).parents[2]


@pytest.fixture
def bag():
    return bgmix.SyntheticBags(1, (160, 120))[0]


@pytest.fixture(scope="session")
def data():
    if "BGMIX_DATA" not in os.environ:
        pytest.skip("BGMIX_DATA names no folder of real datasets")
    return Path(os.environ["BGMIX_DATA"]).resolve()


@pytest.fixture(scope="session")
def example():
    """Run one of the Rust crate's examples."""

    def run(name, *arguments):
        command = ["cargo", "run", "--quiet", "--example", name, "--", *map(str, arguments)]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
