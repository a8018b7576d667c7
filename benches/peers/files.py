"""Opening a large COCO file beside pycocotools, and `augment` beside an OpenCV script."""

import json
import multiprocessing
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import cv2

import painters
from measure import example, table, times

PIDRAY_IMAGES = 125_000


def timed(command: list[str]) -> tuple[float, float, str]:
    """Return a command's seconds, peak MB and output."""
    # A process inherits its parent's peak, so a small one has to start the command.
    wrapper = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)"
    )
    output = subprocess.run(
        [sys.executable, "-c", wrapper, *command], capture_output=True, text=True, check=True
    ).stdout
    seconds, megabytes = map(float, output.split()[-2:])
    return seconds, megabytes, output


def write_coco(path: Path, images: int) -> None:
    """One object an image, each with a polygon of 30 corners."""
    draw = random.Random(0).uniform
    shapes = [json.dumps([[round(draw(50, 250), 2) for _ in range(60)]]) for _ in range(1000)]
    with path.open("w") as file:
        file.write('{"categories": [{"id": 1, "name": "Knife"}], "images": [')
        entry = '{}{{"id": {}, "file_name": "xray_{:07}.png", "width": 440, "height": 448}}'
        file.writelines(entry.format(", " * (id > 0), id, id) for id in range(images))
        file.write('], "annotations": [')
        entry = '{}{{"id": {}, "image_id": {}, "category_id": 1, "bbox": [50.5, 50.5, 200.0, 200.0], "area": 900.5, '
        entry += '"iscrowd": 0, "segmentation": {}}}'
        file.writelines(entry.format(", " * (id > 0), id, id, shapes[id % 1000]) for id in range(images))
        file.write("]}")


def coco(_: Path | None) -> None:
    peer = (
        "import sys, time; from pycocotools.coco import COCO;"
        "start = time.perf_counter(); coco = COCO(sys.argv[1]); print(len(coco.anns), time.perf_counter() - start)"
    )
    rows = []
    for images, with_files in (PIDRAY_IMAGES, False), (10 * PIDRAY_IMAGES, False), (PIDRAY_IMAGES, True):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "train.json")
            write_coco(path, images)
            if with_files:
                Path(folder, "train").mkdir()
                for id in range(images):
                    Path(folder, "train", f"xray_{id:07}.png").touch()
            seconds, memory, output = min(timed(example("inspect", folder, "--labels-only")) for _ in range(2))
            assert f"{images} objects ({images} with masks)" in output
            peer_memory, output = timed([sys.executable, "-c", peer, str(path)])[1:]
            assert int(output.split()[-4]) == images
            peer_seconds = float(output.split()[-3])
            size = path.stat().st_size / 1e6
        name = f"{images:,}" + ", with their files" * with_files
        rows.append([name, size, seconds, peer_seconds, times(peer_seconds / seconds), memory, peer_memory])
    header = ["images", "file, MB", "bgmix, s", "pycocotools, s", "gain", "bgmix, MB", "pycocotools, MB"]
    table("Opening a COCO file", header, rows)


def augment_with_opencv(job: tuple[Path, Path, Path]) -> str:
    path, label, out = job
    image = cv2.imread(str(path))
    assert image is not None
    text, (height, width) = label.read_text(), image.shape[:2]
    if label.suffix == ".xml":
        found = ElementTree.fromstring(text).iter("bndbox")
        boxes = [[float(box.findtext(edge, "")) for edge in ("xmin", "ymin", "xmax", "ymax")] for box in found]
    else:
        rows = [[float(value) for value in line.split()[1:]] for line in text.splitlines()]
        rows = [
            [r[0] - r[2] / 2, r[1] - r[3] / 2, r[0] + r[2] / 2, r[1] + r[3] / 2] if len(r) == 4 else r for r in rows
        ]
        boxes = [[min(r[::2]) * width, min(r[1::2]) * height, max(r[::2]) * width, max(r[1::2]) * height] for r in rows]
    ops = painters.background_mixup(image, boxes)
    if ops:
        cv2.imwrite(str(out / f"{path.stem}.png"), image)
    else:
        shutil.copyfile(path, out / path.name)
    (out / label.name).write_text(text)
    return json.dumps(ops)


def megabytes_of_images(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.suffix in (".png", ".jpg")) / 1e6


def augment(data: Path | None) -> None:
    if data is None:
        return
    rows = []
    for name, images, labels, suffix in [
        ("pidray-yolo-seg", "test/images", "test/labels", ".txt"),
        ("sixray-voc", "train", "Annotation", ".xml"),
        ("opixray-yolo", "valid/images", "valid/labels", ".txt"),
    ]:
        with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
            # Named folders hold one split, so that no other is copied beside it.
            folders = "--images", images, "--labels", labels
            seconds, memory, _ = timed(example("augment", data / name, *folders, "--out", ours))
            paths = sorted((data / name / images).glob("*.jpg"))
            jobs = [(path, data / name / labels / (path.stem + suffix), Path(theirs)) for path in paths]
            with multiprocessing.get_context("fork").Pool() as pool:
                start = time.perf_counter()
                Path(theirs, "plans.jsonl").write_text("\n".join(pool.map(augment_with_opencv, jobs, 8)))
                peer = time.perf_counter() - start
            sizes = [megabytes_of_images(Path(out)) for out in (ours, theirs)]
        rows.append([name, len(paths), seconds, peer, times(peer / seconds), *sizes, memory])
    header = [
        "set",
        "images",
        "bgmix, s",
        "OpenCV, s",
        "gain",
        "bgmix's images, MB",
        "OpenCV's, MB",
        "bgmix's memory, MB",
    ]
    table("`augment`", header, rows)
