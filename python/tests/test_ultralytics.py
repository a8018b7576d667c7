"""The trainer, against Ultralytics' own loader and in short runs. `slow/` has the long ones."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest
import torch

import bgmix

pytestmark = pytest.mark.usefixtures("offline_ultralytics")

SIDE = 64
SMALL = {"imgsz": SIDE, "batch": 4, "device": "cpu", "plots": False, "amp": False, "verbose": False}
STILL = dict.fromkeys(["mosaic", "scale", "translate", "fliplr", "hsv_h", "hsv_s", "hsv_v"], 0.0)


@pytest.fixture(scope="module")
def data(yolo_bags):
    return yolo_bags(8, 2, (256, 192))


def loader_of(trainer_class, data, task="detect", mode="train", **options):
    """Return the loader that a trainer would use, without building a model."""
    trainer = trainer_class(overrides=SMALL | {"model": "yolo11n.yaml", "data": str(data), "task": task} | options)
    trainer.model = SimpleNamespace(stride=torch.tensor([32]))
    return trainer.get_dataloader(trainer.data[mode], 8, -1, mode)


def first_batch(data, config=None, bank=None, **options):
    return next(iter(loader_of(bgmix.ultralytics.trainer(config, bank=bank), data, **options)))


def kinds(plan):
    return [op["type"] for op in plan.ops]


@pytest.mark.parametrize(("overlap", "ratio"), [(True, 4), (False, 2), (False, 1)])
def test_without_augmentation_a_batch_is_ultralytics_own(data, overlap, ratio):
    from ultralytics.models.yolo.segment import SegmentationTrainer

    options = STILL | {"task": "segment", "imgsz": 480, "mask_ratio": ratio, "overlap_mask": overlap}
    options["augmentations"] = []
    ours = first_batch(data, **options)
    theirs = next(iter(loader_of(SegmentationTrainer, data, **options)))
    assert ours.keys() >= theirs.keys() - {"ratio_pad"}
    assert ours["masks"].count_nonzero() / theirs["masks"].count_nonzero() == pytest.approx(1, abs=0.04)

    def objects_of(batch, file):
        """Return an image's classes, boxes and masks, from left to right, and its map of classes."""
        slot = batch["im_file"].index(file)
        own = batch["batch_idx"] == slot
        places = torch.arange(1, own.sum() + 1)[:, None, None]
        masks = batch["masks"][slot] == places if overlap else batch["masks"][own].bool()
        order = batch["bboxes"][own][:, 0].argsort()
        return batch["cls"][own][order], batch["bboxes"][own][order], masks[order], batch["sem_masks"][slot]

    for slot, file in enumerate(ours["im_file"]):
        pixels = ours["img"][slot].int() - theirs["img"][theirs["im_file"].index(file)]
        assert pixels.abs().max() <= 2
        classes, boxes, masks, class_map = objects_of(ours, file)
        their_classes, their_boxes, their_masks, their_map = objects_of(theirs, file)
        assert torch.equal(classes, their_classes) and torch.allclose(boxes, their_boxes, atol=2e-3)
        # They draw the seam to a polygon's hole too, and either of two objects of nearly one size may lie on top.
        assert ((masks & their_masks).sum((1, 2)) > (0.7 if overlap else 0.8) * (masks | their_masks).sum((1, 2))).all()
        assert (class_map == their_map)[masks.any(0)].float().mean() > 0.95


def test_the_default_hyperparameters_are_the_yolo_preset(data, tmp_path):
    loader_of(bgmix.ultralytics.trainer(), data, imgsz=640, project=tmp_path, name="run")
    preset = bgmix.Transform("yolo").config
    preset["steps"][1]["fill"] = [114, 114, 114]
    assert json.loads((tmp_path / "run/bgmix.json").read_text()) == preset


def test_a_mosaic_lies_on_the_grey_that_validation_has(data):
    images = first_batch(data, **STILL | {"mosaic": 1.0, "scale": (0.2, 0.2)})["img"]
    assert (images[..., 0, :] == 114).all() and 0.05 < (images != 114).float().mean() < 0.14


def test_the_config_comes_first_and_second_images_are_training_images(data):
    options = {"mixup": 1.0, "flipud": 1.0, "fliplr": 0.0, "fraction": 0.5}
    batch = first_batch(data, bgmix.ColorPatchMixup(patches=1), **options)
    assert sorted(batch["im_file"]) == sorted(map(str, data.parent.glob("train/images/*")))[:4]
    for plan in batch["plans"]:
        assert kinds(plan)[:4] == ["color_patch", "mosaic", "affine", "mixup"] and kinds(plan)[-1] == "vertical_flip"
        assert {*plan.ops[1]["images"], plan.ops[3]["image"]} <= set(batch["im_file"])


def test_the_seed_decides_a_batch_and_no_cache_changes_it(data):
    expected = first_batch(data, seed=1)["img"]
    assert not torch.equal(first_batch(data, seed=2)["img"], expected)
    for cache in "ram", "disk", "disk":
        assert torch.equal(first_batch(data, seed=1, cache=cache)["img"], expected)
    assert len(list(data.parent.glob(".bgmix-cache/**/*"))) >= 8 and not list(data.parent.rglob("*.npy"))


def test_the_ram_cache_spares_the_files(data, tmp_path):
    copy = Path(shutil.copytree(data.parent, tmp_path / "copy", ignore=shutil.ignore_patterns("*cache")))
    loader = loader_of(bgmix.ultralytics.trainer(), copy / "data.yaml", cache=True)
    expected = next(iter(loader))["img"]
    shutil.rmtree(copy / "train/images")
    assert torch.equal(next(iter(loader))["img"], expected)


def test_grey_and_colour_files_share_a_batch(data, tmp_path):
    copy = Path(shutil.copytree(data.parent, tmp_path / "copy", ignore=shutil.ignore_patterns("*cache")))
    for file in sorted(copy.glob("train/images/*"))[::2]:
        PIL.Image.open(file).convert("L").save(file)
    assert first_batch(copy / "data.yaml")["img"].shape == (8, 3, SIDE, SIDE)


def test_a_librarys_classes_are_matched_and_filtered(data, tmp_path):
    donors = bgmix.SyntheticBags(12, (256, 192), 7)
    backwards = [(image, boxes, 3 - labels, masks) for image, boxes, labels, masks, *_ in donors]
    bgmix.cut_items(bgmix.Samples(backwards, donors.classes[::-1]), tmp_path / "library")

    def added(project, **options):
        before = first_batch(data, **STILL, **options)["cls"].long().ravel().bincount(minlength=4)
        after = first_batch(data, project, tmp_path / "library", **STILL, **options)["cls"].long().ravel()
        return (after.bincount(minlength=4) - before).nonzero().ravel().tolist()

    assert added(bgmix.ThreatProjection(classes=["Gun"])) == [donors.classes.index("Gun")]
    assert added(bgmix.ThreatProjection(), classes=[2]) == [2]
    assert added(bgmix.ThreatProjection(), single_cls=True) == [0]
    with pytest.raises(ValueError, match="not a library"):
        bgmix.ultralytics.trainer("recommended", bank=data)


@pytest.mark.parametrize(
    "option",
    [{"perspective": 1e-4}, {"cutmix": 0.5}, {"copy_paste": 0.5}, {"bgr": 0.5}, {"rect": True}, {"task": "pose"}],
)
def test_an_option_that_cannot_be_honoured_is_an_error(data, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))}="):
        first_batch(data, **option)


class Interrupted(Exception):
    pass


def test_a_run_closes_mosaic_and_resumes_with_the_same_batches(data, tmp_path):
    from ultralytics import YOLO
    from ultralytics.data.build import InfiniteDataLoader

    seen = []

    class Recording(bgmix.ultralytics.trainer("physical")):
        def preprocess_batch(self, batch):
            seen.append((self.epoch, batch["plans"]))
            if len(seen) == 5:
                raise Interrupted
            return super().preprocess_batch(batch)

    with pytest.raises(Interrupted):
        options = SMALL | {"epochs": 3, "close_mosaic": 2, "project": tmp_path, "name": "run"}
        YOLO("yolo26n-seg.yaml").train(data=data, trainer=Recording, **options)
    model = YOLO(tmp_path / "run/weights/last.pt")
    model.train(resume=True, trainer=Recording)

    assert [epoch for epoch, _ in seen] == [0, 0, 1, 1, 2, 2, 2] and seen[5] == seen[4] != seen[2]
    assert [{"mosaic" in kinds(plan) for plan in plans} for _, plans in seen] == [{True}] * 2 + [{False}] * 5
    assert type(model.trainer.test_loader) is InfiniteDataLoader
    assert np.isfinite([loss.item() for loss in model.trainer.tloss.values()]).all() and model.metrics.seg is not None
