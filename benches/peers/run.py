"""Time bgmix beside its peers, check that they agree, and print the tables of docs/performance.md.

Set BGMIX_DATA to the folder of real datasets to include them. BGMIX_SIMD=AVX2 holds bgmix, OpenCV and
PyTorch to that level.
"""

import argparse
import os
import warnings
from pathlib import Path

os.environ |= {"NO_ALBUMENTATIONS_UPDATE": "1", "YOLO_OFFLINE": "true", "YOLO_VERBOSE": "false"}
if os.environ.get("BGMIX_SIMD", "").upper() == "AVX2":
    os.environ |= {"OPENCV_CPU_DISABLE": "AVX512-SKX,AVX512-ICL", "OPENCV_IPP": "avx2", "ATEN_CPU_CAPABILITY": "avx2"}

import cv2  # noqa: E402
import torch  # noqa: E402

import blend  # noqa: E402
import files  # noqa: E402
import loader  # noqa: E402
import training  # noqa: E402
import transforms  # noqa: E402
import yolo  # noqa: E402
from measure import cargo  # noqa: E402

TABLES = {
    "apply": blend.apply,
    "kernels": blend.kernels,
    "python": blend.from_python,
    "transforms": transforms.transforms,
    "training": training.transforms,
    "yolo": yolo.throughput,
    "loader": loader.throughput,
    "projection": loader.projection,
    "recommended": loader.recommended,
    "stages": loader.stages,
    "coco": files.coco,
    "augment": files.augment,
}


FROM_PYTHON = {"training", "yolo", "loader", "projection", "recommended"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(TABLES), default=list(TABLES), help="some of the tables")
    chosen = parser.parse_args().only
    data = Path(os.environ["BGMIX_DATA"]).resolve() if "BGMIX_DATA" in os.environ else None
    if data:
        os.environ["BGMIX_DATA"] = str(data)

    warnings.filterwarnings("ignore", "RandomErasing|This DataLoader|Got processor")
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    if not set(chosen) <= FROM_PYTHON:
        cargo("build", "--release", "--examples")
        cargo("bench", "--no-run")
    for name in chosen:
        TABLES[name](data)


if __name__ == "__main__":
    main()
