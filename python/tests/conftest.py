import os
import signal
import subprocess
from pathlib import Path

import pytest

import bgmix

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
# A shell's background job ignores Ctrl-C, and so would the programs that tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def offline_ultralytics(tmp_path_factory):
    """Keep Ultralytics from the network and from the user's settings. Import it only after this."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("ultralytics")
        patch.setenv("YOLO_OFFLINE", "1")
        patch.setenv("YOLO_AUTOINSTALL", "0")
        patch.setenv("YOLO_CONFIG_DIR", str(folder))
        from ultralytics.utils import SETTINGS, USER_CONFIG_DIR

        SETTINGS.update(sync=False, runs_dir=str(folder / "runs"))
        # It would download a font for its plots. An empty file stops that, also in the processes that it starts.
        (USER_CONFIG_DIR / "Arial.ttf").touch()
        yield


@pytest.fixture(scope="session")
def yolo_bags(tmp_path_factory):
    """Write generated bags with polygons as a YOLO dataset, and return its `data.yaml`."""

    def write(train, val, size):
        root = tmp_path_factory.mktemp("yolo")
        for seed, (split, count) in enumerate({"train": train, "val": val}.items()):
            bags = bgmix.SyntheticBags(count, size, seed)
            bgmix.augment(bags, bgmix.Sequence([]), root / split, format="yolo")
        (root / "data.yaml").write_text(f"train: train/images\nval: val/images\nnames: {bags.classes}\n")
        return root / "data.yaml"

    return write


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
