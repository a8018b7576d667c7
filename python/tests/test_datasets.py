"""Datasets against the tools that make and read them: Ultralytics, pycocotools, torchvision and Pillow."""

import json
import os
import pickle
import shutil
import subprocess
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
import torch
from pycocotools.coco import COCO
from torchvision.datasets import VOCDetection

import bgmix

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests/data/cases"
MIXUP = '{"type": "mixup"}'

pytestmark = pytest.mark.filterwarnings("ignore::bgmix.DatasetWarning")


@pytest.fixture(scope="module")
def ultralytics_split(offline_ultralytics):
    """Load a split as Ultralytics does for training, and return its labels by image file."""
    from ultralytics.data import YOLODataset, utils

    def load(yaml, split):
        data = utils.check_det_dataset(str(yaml), autodownload=False)
        dataset = YOLODataset(img_path=data[split], data=data, augment=False)
        assert all(dataset[index]["img"].ndim == 3 for index in range(len(dataset)))
        return {Path(label["im_file"]): label for label in dataset.labels}

    return load


def copy_case(name, tmp_path):
    """Ultralytics writes caches beside what it reads."""
    return Path(shutil.copytree(CASES / name, tmp_path / name))


def assert_agrees(ultralytics_split, yaml, split):
    theirs = {path.name: label for path, label in ultralytics_split(yaml, split).items()}
    ours = bgmix.Dataset(yaml, split)
    assert sorted(theirs) == sorted(Path(key).name for key in ours.keys)
    for index, key in enumerate(ours.keys):
        sample, label = ours[index], theirs[Path(key).name]
        centres, sizes = label["bboxes"][:, :2], label["bboxes"][:, 2:]
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]) * np.tile(sample.image.shape[1::-1], 2)
        expected = np.unique(np.hstack([label["cls"], boxes]).round(2), axis=0)
        found = np.unique(np.column_stack([sample.labels, sample.boxes]).round(2), axis=0)
        assert found == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    "name",
    [
        "yaml-folder-list/data.yaml",
        "yaml-fold-lists/data.yaml",
        "yaml-subfolders/data.yaml",
        "yaml-path/configs/data.yaml",
    ],
)
def test_splits_are_those_of_ultralytics(ultralytics_split, tmp_path, monkeypatch, name):
    copy_case(Path(name).parts[0], tmp_path)
    monkeypatch.chdir((tmp_path / name).parent)
    for split in "train", "val":
        assert_agrees(ultralytics_split, tmp_path / name, split)


@pytest.mark.parametrize(
    "keys",
    [
        "path: {data}\ntrain: images/train\nval: [images/val]",
        "train: [{data}/images/train/s1, {data}/images/val]\nval: {data}/images/train/s2",
        "path: yaml-subfolders\ntrain: images\nvalidation: ../images/val",
        "train: ../yaml-subfolders/images/train\nval: list.txt",
        "train: linked\nval: list.txt",
    ],
)
def test_a_data_yaml_far_from_its_images(ultralytics_split, tmp_path, monkeypatch, keys):
    data, project = copy_case("yaml-subfolders", tmp_path), tmp_path / "project"
    project.mkdir()
    (project / "linked").symlink_to(data / "images/train")
    (project / "list.txt").write_text(f"{data}/images/val/c.png\n\nyaml-subfolders/images/train/s1/a.png\n")
    (project / "data.yaml").write_text(keys.format(data=data) + "\nnames: {0: knife}")
    monkeypatch.chdir(tmp_path)
    for split in "train", "val":
        assert_agrees(ultralytics_split, project / "data.yaml", split)


def test_keypoints_are_not_taken_for_a_polygon(ultralytics_split, tmp_path):
    yaml = copy_case("pose-rows", tmp_path) / "data.yaml"
    yaml.write_text(yaml.read_text() + "\nval: images\n")
    assert_agrees(ultralytics_split, yaml, "train")


@pytest.mark.parametrize(
    "name", ["mixed-rows", "yaml-fold-lists", "voc-trainval", "webp", "tiff-palette", "tiff-grey-float"]
)
def test_ultralytics_loads_every_image_that_we_write(ultralytics_split, example, tmp_path, name):
    config, out = tmp_path / "config.json", tmp_path / "out"
    config.write_text(MIXUP)
    options = "--copies", 6, "--keep-originals", "--format", "yolo"
    example("augment", CASES / name, "--config", config, "--out", out, *options)
    loaded = {path for split in ("train", "val") for path in ultralytics_split(out / "data.yaml", split)}
    assert loaded == {path for path in (out / "images").resolve().rglob("*.*")}
    assert_agrees(ultralytics_split, out / "data.yaml", "train")


def test_ultralytics_loads_augmented_real_scans(ultralytics_split, data, example, tmp_path):
    example("augment", data / "opixray-native", "--config", "recommended", "--format", "yolo", "--out", tmp_path)
    for split in "train", "val", "test":
        assert_agrees(ultralytics_split, tmp_path / "data.yaml", split)


def test_predictions_that_ultralytics_writes_score_in_full(ultralytics_split, example, tmp_path):
    from ultralytics.models.yolo.detect import DetectionValidator

    data = copy_case("yaml-subfolders", tmp_path)
    (data / "labels/train/s2/b.txt").write_text("1 0.5 0.5 0.5 0.5")
    for file in data.rglob("a.*"):
        file.rename(file.with_stem("0002"))
    validator = DetectionValidator(save_dir=tmp_path / "run")
    validator.jdict, validator.class_map = [], [1, 2]
    for path, label in ultralytics_split(data / "data.yaml", "train").items():
        found = {"bboxes": torch.tensor([[16.0, 12, 48, 36]]), "conf": torch.ones(1), "cls": label["cls"][0]}
        validator.pred_to_json(found, {"im_file": path})
    results, out = tmp_path / "predictions.json", tmp_path / "scores.json"
    results.write_text(json.dumps(validator.jdict))
    example("evaluate", data, f"train={results}", "--out", out)
    assert json.loads(out.read_text())["pooled"]["ap_by_class"] == pytest.approx([1, 1])


@pytest.mark.parametrize(("name", "has_masks"), [("mixed-rows", True), ("commas", False)])
def test_pycocotools_gets_a_mask_for_every_object_or_for_none(example, tmp_path, name, has_masks):
    example("augment", CASES / name, "--format", "coco", "--out", tmp_path)
    coco = COCO(tmp_path / "annotations.json")
    assert len(coco.anns) == 2
    for annotation in coco.anns.values():
        assert ("segmentation" in annotation) == has_masks
        if has_masks:
            assert coco.annToMask(annotation).sum() == pytest.approx(annotation["area"], rel=0.05)


def test_torchvision_reads_our_voc_by_its_lists(example, tmp_path):
    example("augment", CASES / "voc-trainval", "--jpeg", "--copies", 4, "--out", tmp_path / "VOCdevkit/VOC2007")
    for split, count in ("trainval", 4), ("test", 1):
        samples = list(VOCDetection(tmp_path, "2007", split))
        assert len(samples) == count
        for image, labels in samples:
            assert image.size == (64, 48) and labels["annotation"]["object"][0]["bndbox"]["xmax"] == "48"


def read_alone(folder):
    return bgmix.Dataset(folder, format="threat-free")[0].image


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"bigtiff": True}, {"compression": "zlib"}])
def test_a_palette_tiff_has_the_colours_that_pillow_gives_it(tmp_path, options):
    rng = np.random.default_rng(0)
    colors = rng.integers(256, size=(3, 256), dtype=np.uint16) * 257
    tifffile.imwrite(tmp_path / "a.tif", rng.integers(256, size=(9, 13), dtype=np.uint8), colormap=colors, **options)
    assert np.array_equal(read_alone(tmp_path), PIL.Image.open(tmp_path / "a.tif").convert("RGB"))


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_two_energies_pass_through_tiff(example, tmp_path, planar):
    scan = np.random.default_rng(0).integers(65536, size=(9, 13, 2), dtype=np.uint16)
    (tmp_path / "in").mkdir()
    stored = scan if planar == "contig" else scan.transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "in/a.tif", stored, photometric="minisblack", planarconfig=planar)
    (tmp_path / "flip.json").write_text('{"type": "vertical_flip"}')
    example("augment", tmp_path / "in", "--threat-free", "--config", tmp_path / "flip.json", "--out", tmp_path / "out")
    assert np.array_equal(tifffile.imread(tmp_path / "out/images/a_0.tiff"), scan[::-1])


def test_a_progressive_jpeg_that_is_cut_between_scans_is_refused(tmp_path):
    PIL.Image.new("RGB", (40, 30), "orange").save(tmp_path / "a.jpg", progressive=True)
    whole = (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(whole[: whole.rindex(b"\xff\xda")])
    with pytest.raises(OSError, match="truncated"):
        read_alone(tmp_path)


@pytest.mark.parametrize(("name", "finding"), [("runs-folder", "visualized/"), ("repeated-rows", "repeated")])
def test_what_is_mended_or_passed_over_is_told_once(name, finding):
    with pytest.warns(bgmix.DatasetWarning, match=finding) as caught:
        dataset = bgmix.Dataset(CASES / name)
    assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert pickle.loads(pickle.dumps(dataset)).keys == dataset.keys
        bgmix.Dataset(CASES / "commas")


def built(name):
    """Return an example's program, to run it without Cargo in between."""
    command = ["cargo", "build", "--quiet", "--example", name, "--message-format", "json"]
    messages = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()
    return next(path for message in messages if (path := json.loads(message).get("executable")))


@pytest.mark.parametrize(
    "command",
    [
        ["inspect", CASES / "runs-folder"],
        ["augment", CASES / "runs-folder"],
        ["preview", CASES / "runs-folder"],
        ["throughput", CASES / "runs-folder"],
        ["evaluate", CASES / "voc-difficult", CASES / "voc-difficult/results.json"],
    ],
)
def test_examples_finish_their_work_into_a_closed_pipe(tmp_path, command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([built(command[0]), *command[1:]], cwd=tmp_path, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 0
    assert any(tmp_path.iterdir()) == (command[0] not in ("inspect", "throughput"))


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    (tmp_path / "sheet.png").write_text("precious")
    without_room = 'trap "" XFSZ; ulimit -f 1; exec "$0" --out sheet.png --overwrite'
    done = subprocess.run(["sh", "-c", without_room, built("preview")], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "sheet.png" in done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]
