import cv2
import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

import bgmix
from bgmix.torchvision import Augment


class Plans(torch.utils.data.Dataset):
    def __init__(self):
        self.transform = bgmix.ColorPatchMixup()

    def __len__(self):
        return 4

    def __getitem__(self, _):
        return self.transform.apply(np.zeros((50, 50), np.uint8)).to_json()


@pytest.mark.parametrize(("context", "persistent"), [(None, False), ("fork", False), ("spawn", True)])
def test_workers_and_epochs_differ_and_seeding_repeats_them(context, persistent):
    def two_epochs():
        torch.manual_seed(0)
        workers = {"num_workers": 2, "multiprocessing_context": context, "persistent_workers": persistent}
        loader = torch.utils.data.DataLoader(Plans(), None, **(workers if context else {}))
        return [*loader, *loader]

    plans = two_epochs()
    assert len(set(plans)) == 8 and plans == two_epochs()


def test_in_a_torchvision_pipeline(bag):
    xyxy = tv_tensors.BoundingBoxes(bag.boxes, format="XYXY", canvas_size=(120, 160))
    boxes = v2.ConvertBoundingBoxFormat("CXCYWH")(xyxy)
    target = {"boxes": boxes, "labels": torch.tensor(bag.labels), "masks": tv_tensors.Mask(bag.masks), "image_id": 5}
    image = PIL.Image.fromarray(bag.image)

    mixed, same = v2.Compose([v2.ToImage(), Augment(bgmix.SelfPatchMixup())])(image, target)
    assert isinstance(mixed, tv_tensors.Image) and not np.array_equal(mixed.permute(1, 2, 0), bag.image)
    assert same["boxes"] is boxes and isinstance(Augment()(image), PIL.Image.Image)

    flip = {"type": "horizontal_flip"}
    back, labels = v2.Compose([Augment(flip), v2.RandomHorizontalFlip(1)])(image, target)
    assert np.array_equal(back, bag.image) and labels["image_id"] == 5
    assert all(torch.equal(labels[key], target[key]) for key in ("boxes", "labels", "masks"))

    project = Augment({"type": "threat_projection", "items": 2}, bank=bgmix.SyntheticBags(3, (160, 120)))
    _, labels = v2.Compose([v2.ToImage(), project, v2.Resize(60), v2.SanitizeBoundingBoxes()])(image, target)
    assert len(labels["boxes"]) == len(labels["labels"]) == len(labels["masks"]) == len(bag.boxes) + 2
    with pytest.raises(ValueError, match="boxes and labels"):
        project(image, boxes)


@pytest.mark.parametrize(("box_type", "floats"), [("hbox", False), (None, True)])
def test_in_an_mmdetection_pipeline(bag, tmp_path, box_type, floats):
    from mmcv.transforms import Compose
    from mmengine.registry import init_default_scope

    init_default_scope("mmdet")
    cv2.imwrite(str(tmp_path / "bag.png"), bag.image[..., ::-1])
    instances = [
        {"bbox": box, "bbox_label": label, "ignore_flag": 0, "mask": [[*box[:2], *box[2:], box[0], box[3]]]}
        for box, label in zip(bag.boxes.tolist(), bag.labels.tolist(), strict=True)
    ]

    def run(*steps):
        np.random.seed(0)
        annotations = {"type": "LoadAnnotations", "box_type": box_type, "with_mask": True}
        pipeline = Compose(
            [{"type": "LoadImageFromFile", "to_float32": floats}, annotations, *steps, {"type": "PackDetInputs"}]
        )
        out = pipeline({"img_path": str(tmp_path / "bag.png"), "img_id": 0, "instances": instances})
        return out["inputs"], out["data_samples"].gt_instances

    def ours(config=None):
        return {"type": "bgmix.mmdet.Augment", "config": config}

    flip = {"type": "RandomFlip", "prob": 1.0}
    plain, flipped, by_us = run(), run(flip), run(ours({"type": "horizontal_flip"}))
    assert torch.equal(by_us[0], flipped[0]) and np.array_equal(by_us[1].masks.masks, flipped[1].masks.masks)
    assert np.array_equal(by_us[1].bboxes.numpy(), flipped[1].bboxes.numpy())

    mixed = run(*[ours()] * 20)
    assert not torch.equal(mixed[0], plain[0]) and torch.equal(mixed[0], run(*[ours()] * 20)[0])
    assert np.array_equal(mixed[1].bboxes.numpy(), bag.boxes)
    red = run(flip, ours({"type": "color_patch_mixup", "colors": [[255, 0, 0]], "alpha": 1, "size": 1}))
    assert red[0][:, 0, 0].tolist() == [0, 0, 255]
