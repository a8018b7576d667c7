"""The adapter in MMDetection's data pipeline, against MMDetection's own transforms."""

import json

import cv2
import numpy as np
import pytest
import torch
from mmcv.transforms import Compose
from mmdet.registry import DATASETS
from mmdet.structures.mask import BitmapMasks, PolygonMasks
from mmengine.registry import init_default_scope

import bgmix

FLIP = {"type": "RandomFlip", "prob": 1.0}
PACK = {"type": "PackDetInputs"}


def ours(config=None, **keys):
    return {"type": "bgmix.mmdet.Augment", "config": config, **keys}


@pytest.fixture(autouse=True)
def scope():
    init_default_scope("mmdet")


@pytest.fixture
def run(bag, tmp_path):
    """Load a bag whose objects are triangles, and run some steps on it."""
    cv2.imwrite(str(tmp_path / "bag.png"), bag.image[..., ::-1])
    instances = [
        {"bbox": box, "bbox_label": label, "ignore_flag": 0, "mask": [[*box[:2], *box[2:], box[0], box[3]]]}
        for box, label in zip(bag.boxes.tolist(), bag.labels.tolist(), strict=True)
    ]

    def run(*steps, floats=False, extra=None, **annotations):
        np.random.seed(0)
        load = {"type": "LoadImageFromFile", "to_float32": floats}
        pipeline = Compose([load, {"type": "LoadAnnotations", "with_mask": True, **annotations}, *steps])
        return pipeline({"img_path": str(tmp_path / "bag.png"), "img_id": 0, "instances": instances, **(extra or {})})

    return run


@pytest.fixture
def donors(tmp_path):
    bgmix.augment(bgmix.SyntheticBags(12, (160, 120)), bgmix.Sequence([]), tmp_path / "donors")
    return str(tmp_path / "donors")


@pytest.mark.parametrize("options", [{"box_type": "hbox"}, {"box_type": None, "floats": True}])
def test_in_a_pipeline(bag, run, options):
    def packed(*steps):
        out = run(*steps, PACK, **options)
        return out["inputs"], out["data_samples"].gt_instances

    plain, flipped, by_us = packed(), packed(FLIP), packed(ours({"type": "horizontal_flip"}))
    assert torch.equal(by_us[0], flipped[0]) and np.array_equal(by_us[1].masks.masks, flipped[1].masks.masks)
    assert np.array_equal(by_us[1].bboxes.numpy(), flipped[1].bboxes.numpy())

    mixed = packed(*[ours()] * 20)
    assert not torch.equal(mixed[0], plain[0]) and torch.equal(mixed[0], packed(*[ours()] * 20)[0])
    assert np.array_equal(mixed[1].bboxes.numpy(), bag.boxes)
    red = packed(FLIP, ours({"type": "color_patch_mixup", "colors": [[255, 0, 0]], "alpha": 1, "size": 1}))
    assert red[0][:, 0, 0].tolist() == [0, 0, 255]


@pytest.mark.parametrize("direction", ["horizontal", "vertical", "diagonal"])
def test_geometry_is_recorded_as_mmdetection_does(run, direction):
    flips = {"horizontal": bgmix.HorizontalFlip(), "vertical": bgmix.VerticalFlip()}
    flip = flips.get(direction, bgmix.QuarterTurn(turns=2))
    theirs = run({"type": "Resize", "scale": (400, 90)}, FLIP | {"direction": direction}, poly2mask=False)
    halfway = {"type": "Resize", "scale": (80, 240)}
    by_us = run(halfway, ours(bgmix.Sequence([bgmix.Resize(width=400, height=90), flip])), poly2mask=False)
    for key in "img_shape", "flip", "flip_direction":
        assert by_us[key] == theirs[key]
    for key in "scale_factor", "homography_matrix":
        np.testing.assert_allclose(by_us[key], theirs[key], atol=1e-4)
    assert type(by_us["gt_masks"]) is PolygonMasks
    np.testing.assert_allclose(by_us["gt_masks"].masks, theirs["gt_masks"].masks, atol=1e-3)


def test_a_second_flip_undoes_the_first(run):
    out = run(FLIP, ours(bgmix.HorizontalFlip()))
    assert (out["flip"], out["flip_direction"]) == (False, None) and np.allclose(out["homography_matrix"], np.eye(3))


def test_the_homography_takes_boxes_where_they_went(run):
    out = run(
        FLIP, ours(bgmix.Sequence([bgmix.QuarterTurn(turns=1), bgmix.Pad(width=300, height=300, position="random")]))
    )
    boxes = run()["gt_bboxes"]
    boxes.project_(out["homography_matrix"])
    assert torch.allclose(boxes.tensor, out["gt_bboxes"].tensor)


@pytest.mark.parametrize("kind", [BitmapMasks, PolygonMasks])
def test_instance_ids_and_masks_follow_added_and_dropped_objects(bag, run, donors, kind):
    ids = np.arange(len(bag.boxes), dtype=np.int32) + 10
    paste = ours(bank={"path": donors, "classes": bgmix.SyntheticBags(1).classes})
    paste["config"] = bgmix.Sequence(
        [bgmix.RandomCrop(width=60, height=45), bgmix.Pad(width=160, height=120), bgmix.CopyPaste()]
    )
    outputs = [
        run(*[paste] * count, extra={"gt_instances_ids": ids}, poly2mask=kind is BitmapMasks) for count in (1, 4)
    ]
    for out in outputs:
        own = out["gt_instances_ids"] >= 0
        assert np.array_equal(out["gt_bboxes_labels"][own], bag.labels[out["gt_instances_ids"][own] - 10])
        assert type(out["gt_masks"]) is kind and not own.all()
        np.testing.assert_allclose(out["gt_masks"].get_bboxes("hbox").numpy(), out["gt_bboxes"].numpy(), atol=4)
    assert (outputs[-1]["gt_instances_ids"] >= 0).sum() < len(ids)


@pytest.mark.parametrize("key", ["gt_seg_map", "gt_keypoints", "proposals"])
def test_what_cannot_follow_is_refused(run, key):
    extra = {key: np.zeros((120, 160))}
    assert key in run(ours(bgmix.SelfPatchMixup()), extra=extra)
    with pytest.raises(ValueError, match=key):
        run(ours(bgmix.HorizontalFlip()), extra=extra)


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_banks_classes_are_matched_with_the_datasets(run, donors, tmp_path, wrapped):
    """`CocoDataset` numbers its labels in the file's order, which here is neither the bank's nor `metainfo`'s."""
    names = ["wrench", "scissors", "knife", "gun"]
    coco = {
        "images": [{"id": 1, "file_name": "bag.png", "width": 160, "height": 120}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 4, "bbox": [2, 2, 9, 9], "area": 81}],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names, 1)],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    project = ours(bgmix.ThreatProjection(items=1, difficulty=1, classes=["knife"]), bank={"path": donors})
    dataset = {
        "type": "CocoDataset",
        "data_root": str(tmp_path),
        "ann_file": "coco.json",
        "data_prefix": {"img": ""},
        "metainfo": {"classes": sorted(names)},
        "pipeline": [{"type": "LoadImageFromFile"}, {"type": "LoadAnnotations"}, *([] if wrapped else [project])],
    }
    if wrapped:
        dataset = {"type": "MultiImageMixDataset", "dataset": dataset, "pipeline": [project]}
    assert DATASETS.build(dataset)[0]["gt_bboxes_labels"].tolist() == [names.index("gun"), names.index("knife")]
    with pytest.raises(ValueError, match="`classes`"):
        run(project)
    with pytest.raises(ValueError, match="needs a `bank`"):
        run(ours("recommended"))
