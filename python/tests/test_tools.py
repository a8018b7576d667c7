"""`preview`, `augment`, `evaluate`, `inspect` and `cut_items`, against the Rust examples and other tools."""

import io
import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import bgmix

BAGS = bgmix.SyntheticBags(12, (160, 120))


@pytest.fixture(scope="module")
def coco(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools") / "coco"
    bgmix.augment(BAGS, bgmix.Sequence([]), folder)
    return folder


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_preview_is_the_examples_picture(example, coco, tmp_path):
    example("preview", coco, "--config", "physical", "--seed", 3, "--out", tmp_path / "sheet.png")
    picture = bgmix.preview(coco, "physical", seed=3)
    assert np.array_equal(picture, PIL.Image.open(tmp_path / "sheet.png"))
    assert np.array_equal(picture, PIL.Image.open(io.BytesIO(picture._repr_png_())))


def test_a_preview_takes_a_file_an_array_or_a_sample(coco, tmp_path):
    dataset = bgmix.Dataset(coco)
    of_file = bgmix.preview(next(coco.rglob(dataset.keys[0].rpartition("/")[2])))
    assert np.array_equal(of_file, bgmix.preview(dataset[0].image))
    assert not np.array_equal(of_file, bgmix.preview(dataset[0]))
    with pytest.raises(ValueError, match="must end in .png"):
        bgmix.preview(rows=1).save(tmp_path / "sheet.jpg")


def test_augment_writes_the_examples_files(example, coco, tmp_path):
    example("augment", coco, "--config", "recommended", "--seed", 3, "--copies", 2, "--out", tmp_path / "rust")
    for name, source in ("path", coco), ("dataset", bgmix.Dataset(coco)):
        summary = bgmix.augment(source, "recommended", tmp_path / name, seed=3, copies=2)
        assert files(tmp_path / name) == files(tmp_path / "rust")
        written = COCO(tmp_path / name / "annotations.json")
        assert (summary["images"], summary["objects"]) == (len(written.imgs), len(written.anns))


def test_ctrl_c_stops_augment_and_leaves_no_output(tmp_path):
    script = """
import sys, numpy as np, bgmix
class Endless:
    def __len__(self): return 100_000
    def __getitem__(self, index):
        if index == 20: print(flush=True)
        return np.zeros((300, 300), np.uint8)
bgmix.augment(Endless(), bgmix.ColorPatchMixup(patches=1000), sys.argv[1], threads=1)
"""
    command = [sys.executable, "-c", script, tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert not files(tmp_path)


def noisy_detections(source):
    rng = np.random.default_rng(0)
    for sample in source:
        boxes = sample.boxes + rng.uniform(-2, 2, sample.boxes.shape).astype(np.float32)
        masks = np.roll(sample.masks, 1, axis=2)
        yield {"boxes": boxes, "labels": sample.labels, "scores": rng.random(len(boxes)), "masks": masks}


@pytest.mark.parametrize("kind", ["bbox", "segm"])
def test_arrays_and_files_score_as_in_pycocotools(coco, tmp_path, kind):
    from pycocotools.mask import encode

    dataset = bgmix.Dataset(coco)
    found = list(noisy_detections(dataset))
    truth = COCO(coco / "annotations.json")
    rows = []
    for image_id, image in zip(truth.imgs, found, strict=True):
        for (x1, y1, x2, y2), label, score, mask in zip(*image.values(), strict=True):
            shape = {"segmentation": {"size": mask.shape, "counts": encode(np.asfortranarray(mask))["counts"].decode()}}
            shape = shape if kind == "segm" else {"bbox": np.array([x1, y1, x2 - x1, y2 - y1]).tolist()}
            rows.append({"image_id": image_id, "category_id": dataset.class_ids[label], "score": score} | shape)
    results = tmp_path / "results.json"
    results.write_text(json.dumps(rows))
    oracle = COCOeval(truth, truth.loadRes(str(results)), kind)
    oracle.evaluate(), oracle.accumulate(), oracle.summarize()
    assert 0.1 < oracle.stats[0] < 0.9

    tensors = [tuple(map(torch.tensor, image.values())) for image in found]
    in_memory = bgmix.Samples(dataset, dataset.classes)
    for source, given in (coco, results), (dataset, found), (coco, {dataset.split: tensors}), (in_memory, found):
        scores = bgmix.evaluate(source, given, masks=kind == "segm")
        assert [scores.ap, scores.ap50] == pytest.approx(oracle.stats[:2], abs=1e-6)
    assert f"{100 * oracle.stats[0]:.1f}" in str(scores)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": []}, "image 0: scores have the shape"),
        ({"labels": None}, "image 0: they need boxes, labels and scores"),
        ({"labels": [9]}, "9"),
        ({"boxes": [[9, 9, 1, 1]]}, "image 0.*inverted"),
        ({"masks": np.full((1, 120, 160), 0.1)}, "probabilities"),
        ({"masks": np.ones((1, 30, 40), bool)}, "image 0 is 160×120, but its detections' masks are 40×30"),
    ],
)
def test_bad_detections_are_refused(coco, change, message):
    found = {"boxes": [[1, 1, 9, 9]], "labels": [0], "scores": [0.5]}
    with pytest.raises(ValueError, match=message):
        bgmix.evaluate(coco, [found | change] * len(BAGS))
    with pytest.raises(ValueError, match="12 images, but there are detections for 1"):
        bgmix.evaluate(coco, [found])


def test_a_report_counts_as_pycocotools_and_finds_a_leak(example, coco, tmp_path):
    report = bgmix.inspect(coco)
    truth = COCO(coco / "annotations.json")
    assert report["splits"][0]["objects_by_class"] == [len(truth.getAnnIds(catIds=[key])) for key in truth.cats]
    assert str(report) == str(bgmix.inspect(bgmix.Dataset(coco))) == example("inspect", coco).strip()

    bgmix.augment(BAGS.select([0]), bgmix.Sequence([]), tmp_path / "train", format="voc")
    shutil.copytree(tmp_path / "train", tmp_path / "val")
    assert len(bgmix.inspect(tmp_path)["pixels"]["leaks"]) == 1


def test_a_library_is_the_examples(example, coco, tmp_path):
    example("items", coco, "--out", tmp_path / "rust")
    summary = bgmix.cut_items(coco, tmp_path / "python")
    assert files(tmp_path / "python") == files(tmp_path / "rust")
    assert sum(summary["counts"].values()) == len(list(tmp_path.glob("python/items/*/*.png"))) > 0
    assert bgmix.cut_items(BAGS, tmp_path / "generated")["counts"] == summary["counts"]


def test_a_dataset_takes_a_key(coco):
    dataset = bgmix.Dataset(coco)
    key = dataset.keys[5]
    assert np.array_equal(dataset[key].image, dataset[5].image) and dataset.select([key, 0]).keys[0] == key
    with pytest.raises(KeyError, match="absent.png"):
        dataset["absent.png"]
