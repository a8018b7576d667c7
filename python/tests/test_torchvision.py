import json

import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import datasets, tv_tensors
from torchvision.transforms import v2

import bgmix
from bgmix.torchvision import Augment

BAGS = bgmix.SyntheticBags(12, (160, 120))
FLIP = bgmix.HorizontalFlip()
PROJECT = bgmix.ThreatProjection(items=2, difficulty=1)
DROP_THE_FIRST = bgmix.Sequence([bgmix.Pad(width=160, height=120), bgmix.RandomCrop(width=100, height=120)])


def as_boxes(rows, format="XYXY", size=(120, 160), dtype=torch.float32):
    return tv_tensors.BoundingBoxes(torch.tensor(rows, dtype=dtype), format=format, canvas_size=size)


def until_one_is_dropped(augment, target):
    """Crop a scan with an object at either edge, until only the second is left."""
    torch.manual_seed(0)
    target = {"boxes": as_boxes([[0, 0, 9, 9], [120, 50, 130, 60]]), "labels": torch.tensor([3, 4])} | target
    outputs = (augment(torch.zeros(3, 120, 160, dtype=torch.uint8), target)[1] for _ in range(50))
    return next(out for out in outputs if out["labels"].tolist() == [4])


def test_in_a_pipeline(bag):
    boxes = v2.ConvertBoundingBoxFormat("CXCYWH")(as_boxes(bag.boxes))
    masks = tv_tensors.Mask(bag.masks * 255)
    target = {"boxes": boxes, "labels": torch.tensor(bag.labels), "masks": masks, "image_id": 5}
    image = PIL.Image.fromarray(bag.image)

    mixed, same = v2.Compose([v2.ToImage(), Augment(bgmix.SelfPatchMixup())])(image, target)
    assert isinstance(mixed, tv_tensors.Image) and not np.array_equal(mixed.permute(1, 2, 0), bag.image)
    assert same["boxes"] is boxes and isinstance(Augment()(image), PIL.Image.Image)

    back, labels = v2.Compose([Augment(FLIP), v2.RandomHorizontalFlip(1)])(image, target)
    assert np.array_equal(back, bag.image) and labels["image_id"] == 5
    assert all(torch.equal(labels[key], target[key]) for key in ("boxes", "labels", "masks"))

    project = Augment(PROJECT, bank=BAGS, classes=BAGS.classes)
    _, labels = v2.Compose([v2.ToImage(), project, v2.Resize(60), v2.SanitizeBoundingBoxes()])(image, target)
    assert len(labels["boxes"]) == len(labels["labels"]) == len(labels["masks"]) == len(bag.boxes) + 2
    with pytest.raises(ValueError, match="boxes and labels"):
        project(image, boxes)


def test_projected_items_get_coco_detections_own_labels(bag, tmp_path):
    PIL.Image.fromarray(bag.image).save(tmp_path / "bag.png")
    ids = {"scissors": 1, "wrench": 2, "gun": 7, "knife": 9}
    coco = {
        "images": [{"id": 1, "file_name": "bag.png", "width": 160, "height": 120}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 7, "bbox": [2, 2, 9, 9]}],
        "categories": [{"id": number, "name": name} for name, number in ids.items()],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    plain = datasets.CocoDetection(tmp_path, tmp_path / "coco.json")
    image, target = datasets.wrap_dataset_for_transforms_v2(plain)[0]

    for name in "Knife", "Wrench":
        project = bgmix.ThreatProjection(items=1, difficulty=1, classes=[name.lower()])
        _, out = Augment(project, bank=BAGS, classes=plain.coco.cats)(image, target)
        assert out["labels"].tolist() == [7, ids[name.lower()]]
    with pytest.raises(ValueError, match="give `classes`"):
        Augment(PROJECT, bank=BAGS)(image, target)
    with pytest.raises(ValueError, match=r"labels \[7\] are not among"):
        Augment(PROJECT, bank=BAGS, classes=BAGS.classes)(image, target)
    with pytest.raises(TypeError, match="wrap_dataset_for_transforms_v2"):
        Augment()(*plain[0])


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "1"])
def test_palettes_and_other_colour_spaces_are_mixed_as_colours(bag, mode):
    image = PIL.Image.fromarray(bag.image).convert(mode)
    mix = Augment(bgmix.SelfPatchMixup())
    torch.manual_seed(0)
    ours = mix(image)
    torch.manual_seed(0)
    assert np.array_equal(ours, mix(image.convert("L" if mode == "1" else "RGB")))


@pytest.mark.parametrize("dtype", ["<u2", ">u2", np.int32])
def test_sixteen_bit_images_keep_their_values(dtype):
    values = np.random.default_rng(0).integers(0, 65536, (20, 30)).astype(dtype)
    assert np.array_equal(Augment(FLIP)(PIL.Image.fromarray(values)), values[:, ::-1])
    white = bgmix.ColorPatchMixup(colors=[[255] * 3], alpha=1, size=1)
    assert (
        np.asarray(Augment(white, white_level=4095)(PIL.Image.fromarray((values >> 4).astype(dtype)))) == 4095
    ).all()
    with pytest.raises(ValueError, match="not 16 bits"):
        Augment(FLIP)(PIL.Image.fromarray(np.full((4, 4), 70000, np.int32)))


@pytest.mark.parametrize("format", ["XYXY", "XYWH", "CXCYWH"])
def test_integer_boxes_move_as_floats_do(format):
    image = torch.zeros(3, 120, 160, dtype=torch.uint8)
    _, ours = Augment(bgmix.Resize(width=320, height=240))(
        image, as_boxes([[20, 30, 25, 37]], format, dtype=torch.int64)
    )
    assert ours.dtype == torch.int64 and ours.tolist() == [[40, 60, 50, 74]] and tuple(ours.canvas_size) == (240, 320)
    with pytest.raises(ValueError, match="no longer fit torch.uint8"):
        Augment(bgmix.Resize(width=1600, height=1200))(image, as_boxes([[20, 30, 25, 37]], format, dtype=torch.uint8))


def test_boxes_that_are_not_the_images_are_refused():
    image = torch.zeros(3, 120, 160, dtype=torch.uint8)
    with pytest.raises(ValueError, match="canvas_size"):
        Augment()(image, as_boxes([[2, 3, 8, 9]], size=(60, 80)))
    with pytest.raises(ValueError, match="upright"):
        Augment()(image, as_boxes([[20, 30, 8, 9, 45]], "XYWHR"))


def test_keypoints_follow_as_in_torchvision_or_are_refused():
    image = torch.zeros(3, 120, 160, dtype=torch.uint8)
    points = tv_tensors.KeyPoints([[[3.0, 4.0]], [[125.0, 55.0]]], canvas_size=(120, 160))
    assert torch.equal(Augment(FLIP)(image, points)[1], v2.RandomHorizontalFlip(1)(image, points)[1])
    image[:, 55, 125] = 255
    turned, moved = Augment(bgmix.QuarterTurn(turns=1))(image, points)
    assert turned[0].nonzero().flip(1).tolist() == moved[1].tolist()

    out = until_one_is_dropped(Augment(DROP_THE_FIRST), {"keypoints": points})
    assert (out["keypoints"][:, 0] - out["boxes"][:, :2]).tolist() == [[5, 5]]
    with pytest.raises(TypeError, match="wrap `keypoints`"):
        Augment(FLIP)(image, {"keypoints": torch.zeros(2, 1, 3)})
    target = {"boxes": as_boxes([[0, 0, 9, 9]] * 2), "labels": torch.tensor([0, 0]), "keypoints": points}
    with pytest.raises(ValueError, match="which keypoints"):
        Augment(bgmix.CopyPaste(), bank=BAGS, classes=BAGS.classes)(image, target)


@pytest.mark.parametrize("shape", [(120, 160), (1, 120, 160)])
def test_a_semantic_mask_is_passed_on_or_refused(bag, shape):
    classes = tv_tensors.Mask(torch.arange(120 * 160).reshape(shape) % 5)
    inputs = PIL.Image.fromarray(bag.image), {"boxes": as_boxes([[2, 3, 8, 9]]), "masks": classes}
    assert Augment(bgmix.SelfPatchMixup())(*inputs)[1]["masks"] is classes
    with pytest.raises(ValueError, match="semantic mask"):
        Augment(FLIP)(*inputs)


def test_other_entries_follow_their_objects_once_they_are_named(bag):
    extras = {"track": torch.tensor([11, 12]), "names": ["a", "b"], "size": torch.tensor([120, 160]), "gps": [5, 6]}
    with pytest.raises(ValueError, match="`track`.*per_object"):
        until_one_is_dropped(Augment(DROP_THE_FIRST), extras)
    named = {"per_object": {"track": -1, "names": None}, "per_image": ["gps"]}
    out = until_one_is_dropped(Augment(DROP_THE_FIRST, **named), extras | {"iscrowd": [0, 1]})
    assert (out["track"].tolist(), out["names"], out["iscrowd"]) == ([12], ["b"], [1])
    assert (out["size"].tolist(), out["gps"]) == ([120, 100], [5, 6])

    target = {"boxes": as_boxes([[0, 0, 9, 9]] * 2), "labels": torch.tensor([0, 0])} | extras
    _, out = Augment(PROJECT, bank=BAGS, classes=BAGS.classes, **named)(PIL.Image.fromarray(bag.image), target)
    assert (out["track"].tolist(), out["names"]) == ([11, 12, -1, -1], ["a", "b", None, None])


def test_a_donors_box_does_not_pass_for_its_mask(bag):
    boxes_only = bgmix.Samples([BAGS[1][:3]], BAGS.classes)
    target = {"boxes": as_boxes(bag.boxes), "labels": torch.tensor(bag.labels), "masks": tv_tensors.Mask(bag.masks)}
    with pytest.raises(ValueError, match="bank with masks"):
        Augment(bgmix.Mixup(scale=1), bank=boxes_only, classes=BAGS.classes)(PIL.Image.fromarray(bag.image), target)


def test_a_threat_free_image_gets_labels_for_what_is_projected(bag):
    _, out = Augment(PROJECT, bank=BAGS, classes=BAGS.classes)(PIL.Image.fromarray(bag.image), {"image_id": 3})
    assert (len(out["boxes"]), len(out["labels"]), out["image_id"]) == (2, 2, 3)


def test_no_entry_goes_stale_under_geometry():
    image = torch.zeros(3, 120, 160, dtype=torch.uint8)
    target = {"boxes": as_boxes([[2, 3, 9, 12]]), "area": torch.tensor([7]), "size": torch.tensor([120, 160])}
    _, out = Augment(bgmix.Resize(width=320, height=120))(image, target)
    assert (out["area"].tolist(), out["size"].tolist()) == ([14], [120, 320])
    for extra, cause in [
        ({"seg": torch.ones(120, 160)}, "semantic mask"),
        ({"seg": tv_tensors.Mask(torch.ones(1, 120, 160))}, "semantic mask"),
        ({"bbox": [[2, 3, 7, 9]]}, "raw `bbox`"),
    ]:
        with pytest.raises(ValueError, match=cause):
            Augment(FLIP)(image, target | extra)
