"""Time bgmix beside its peers, check that they agree, and print the tables of docs/performance.md.

Set BGMIX_DATA to the folder of real datasets to include them.
"""

import argparse
import os
import warnings
from pathlib import Path

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import cv2  # noqa: E402
import torch  # noqa: E402

import blend  # noqa: E402
import files  # noqa: E402
import loader  # noqa: E402
import transforms  # noqa: E402
from measure import cargo  # noqa: E402

TABLES = {
    "apply": blend.apply,
    "kernels": blend.kernels,
    "python": blend.from_python,
    "transforms": transforms.transforms,
    "loader": loader.throughput,
    "stages": loader.stages,
    "coco": files.coco,
    "augment": files.augment,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(TABLES), default=list(TABLES), help="some of the tables")
    chosen = parser.parse_args().only
    data = Path(os.environ["BGMIX_DATA"]).resolve() if "BGMIX_DATA" in os.environ else None
    if data:
        os.environ["BGMIX_DATA"] = str(data)

    warnings.filterwarnings("ignore", "RandomErasing|This DataLoader")
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    cargo("build", "--release", "--examples")
    cargo("bench", "--no-run")
    for name in chosen:
        TABLES[name](data)


if __name__ == "__main__":
    main()
