"""The Rust crate against the field's own libraries, on real labels and scans."""

import json

import albumentations as A
import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import bgmix

SETS = [("pidray-yolo", None), ("pidray-yolo-seg", None), ("sixray-voc", "val"), ("opixray-yolo", "test")]


def peer(op):
    if op["type"] == "crop":
        x, y, width, height = op["rect"]
        return A.Crop(x, y, x + width, y + height)
    if op["type"] == "pad":
        return A.PadIfNeeded(*op["size"][::-1], fill=255)
    if op["type"] == "resize":
        return A.Resize(*op["size"][::-1], mask_interpolation=cv2.INTER_NEAREST_EXACT)
    if op["type"] == "quarter_turn":
        return A.Sequential([A.Transpose(p=1), A.VerticalFlip(p=1)], p=1)
    return {"horizontal_flip": A.HorizontalFlip, "vertical_flip": A.VerticalFlip}[op["type"]](p=1)


@pytest.mark.parametrize(("name", "split"), SETS)
@pytest.mark.parametrize(
    "config",
    [
        "dino",
        "cnn",
        {"type": "vertical_flip"},
        {"type": "quarter_turn", "turns": 1},
        {"type": "random_crop", "width": [150, 300], "height": [150, 300]},
        {"type": "pad", "width": 701, "height": 640, "position": "center"},
    ],
)
def test_geometry_agrees_with_albumentations(data, name, split, config):
    source = bgmix.Dataset(data / name, split)
    for index in range(6):
        image, boxes, labels, masks = source[index][:4]
        ours = bgmix.Transform(config)(image, boxes, labels, seed=0, index=index)
        steps = [peer(op) for op in ours.plan.ops]
        compose = A.Compose(steps, A.BboxParams("pascal_voc", ["labels"], clip=True))
        theirs = compose(image=image, bboxes=boxes, labels=labels)
        resizes = sum(op["type"] == "resize" for op in ours.plan.ops)
        assert np.abs(ours.image.astype(int) - theirs["image"]).max() <= 2 * resizes
        assert np.allclose(ours.boxes, np.reshape(theirs["bboxes"], (-1, 4)), atol=0.01)
        if masks is not None:
            expected = A.Compose(steps)(image=image, mask=masks.max(0))["mask"]
            found = bgmix.replay(ours.plan, image, boxes, labels, masks).masks.max(0, initial=0)
            assert (found != expected).sum() <= 0.01 * resizes * expected.sum()


def test_pycocotools_reads_our_masks(example, tmp_path):
    example("augment", "--config", "dino", "--out", tmp_path)
    coco, ours = COCO(tmp_path / "annotations.json"), bgmix.Dataset(tmp_path)
    for index, image_id in enumerate(coco.getImgIds()):
        annotations = coco.loadAnns(coco.getAnnIds(image_id))
        for annotation, mask in zip(annotations, ours[index].masks if annotations else [], strict=True):
            assert np.array_equal(coco.annToMask(annotation), mask) and annotation["area"] == mask.sum()


def perturb(truth, masks, boxes):
    """Make crowds, areas of 0 and empty images in `truth`, and return detections near its objects."""
    rng = np.random.default_rng(0)
    sizes = {image["id"]: (image["height"], image["width"]) for image in truth["images"]}
    results = []
    for annotation in truth["annotations"]:
        annotation["iscrowd"] = int(rng.random() < 0.1)
        annotation["area"] = annotation["area"] or annotation["bbox"][2] * annotation["bbox"][3]
        annotation["area"] *= rng.random() > 0.1
        for _ in range(rng.integers(4)):
            category = annotation["category_id"] if rng.random() < 0.8 else rng.choice(truth["categories"])["id"]
            result = {"image_id": annotation["image_id"], "category_id": category, "score": round(rng.random(), 2)}
            if masks:
                polygons = [(np.array(polygon) + rng.normal(0, 2)).tolist() for polygon in annotation["segmentation"]]
                runs = coco_mask.merge(coco_mask.frPyObjects(polygons, *sizes[annotation["image_id"]]))
                result["segmentation"] = runs | {"counts": runs["counts"].decode()}
            if boxes:
                result["bbox"] = np.abs(annotation["bbox"] + rng.normal(0, 4, 4)).tolist()
                for side in 2, 3:
                    result["bbox"][side] *= -1 if rng.random() < 0.05 else 1
            results.append(result)
    truth["annotations"] = [annotation for annotation in truth["annotations"] if annotation["image_id"] % 9]
    return results


@pytest.mark.parametrize(
    ("name", "kind", "masks", "boxes"),
    [
        ("jinnan", "bbox", False, True),
        ("pidray", "bbox", False, True),
        ("pidray", "bbox", True, False),
        ("pidray", "segm", True, False),
        ("pidray", "segm", True, True),
    ],
)
def test_scores_agree_with_pycocotools(data, example, tmp_path, name, kind, masks, boxes):
    labels = data / "jinnan-coco/train_no_poly.json"
    if name == "pidray":
        example("augment", data / "pidray-yolo-seg", "--format", "coco", "--out", tmp_path / "converted")
        labels = tmp_path / "converted/annotations.json"
    truth = json.loads(labels.read_text())
    sizes = {image["id"]: (image["width"], image["height"]) for image in truth["images"]}
    for annotation in truth["annotations"]:
        # Reading clips boxes to their image, which pycocotools does not.
        x, y, width, height = annotation["bbox"]
        corners = np.clip([[x, y], [x + width, y + height]], 0, sizes[annotation["image_id"]])
        annotation["bbox"] = [*corners[0].tolist(), *(corners[1] - corners[0]).tolist()]
    (tmp_path / "truth").mkdir()
    truth_file, results_file, out = tmp_path / "truth/test.json", tmp_path / "results.json", tmp_path / "scores.json"
    results_file.write_text(json.dumps(perturb(truth, masks, boxes)))
    truth_file.write_text(json.dumps(truth))

    example("evaluate", truth_file, results_file, "--out", out, *["--masks"] * (kind == "segm"))
    ours = json.loads(out.read_text())["pooled"]
    coco = COCO(truth_file)
    theirs = COCOeval(coco, coco.loadRes(str(results_file)), kind)
    theirs.evaluate()
    theirs.accumulate()
    theirs.summarize()
    figures = [ours["ap"], ours["ap50"], ours["ap75"], *ours["ap_by_size"], *ours["ar"], *ours["ar_by_size"]]
    assert [-1 if figure is None else figure for figure in figures] == pytest.approx(theirs.stats, abs=1e-6)
    assert ours["ap_by_class"] == pytest.approx(theirs.eval["precision"][..., 0, 2].mean((0, 1)), abs=1e-6)
    assert 0.05 < ours["ap"] < 0.9 and len(ours["screening"]) == 3
