"""The snippets of the manual's Python pages, on generated bags."""

import re
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

import bgmix

DOCS = Path(__file__).parents[2] / "docs"


def snippets(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.fixture
def user(offline_ultralytics, yolo_bags, tmp_path, monkeypatch):
    """Work in a folder that has the manual's `path/to/...`, where Ultralytics' runs are short."""
    from ultralytics import YOLO

    monkeypatch.chdir(tmp_path)
    to = tmp_path / "path/to"
    (to / "raw").mkdir(parents=True)
    (to / "bags").mkdir()
    yolo_bags(8, 2, (200, 160)).parent.rename(to / "dataset")
    bgmix.augment(to / "dataset", bgmix.Sequence([]), to / "coco", format="coco")
    for index, bag in enumerate(bgmix.SyntheticBags(2, (200, 160), 5)):
        PIL.Image.fromarray(bag.image).save(to / f"bags/{index}.png")
        low, high, _ = (bag.image / bag.image[0, 0] * 60000).clip(0, 60000).astype(np.uint16).transpose(2, 0, 1)
        np.savez(to / f"raw/{index}.npz", low=low, high=high, boxes=bag.boxes, labels=bag.labels % 2)

    train = YOLO.train
    short = {"epochs": 1, "imgsz": 64, "device": "cpu", "plots": False, "amp": False}
    monkeypatch.setattr(YOLO, "train", lambda model, **options: train(model, **options, **short))


def test_the_references_snippets_run(user):
    boxes = tv_tensors.BoundingBoxes([[5, 5, 20, 20]], format="XYXY", canvas_size=(448, 440))
    names = {"epochs": 1, "torch": torch, "v2": v2, "bounding_boxes": boxes, "label_tensor": torch.tensor([0])}
    names["pil_image"] = PIL.Image.new("RGB", (440, 448), "white")
    for snippet in snippets("python.md"):
        exec(snippet, names)
    assert names["target"]["boxes"].shape == (1, 4) and names["scores"].ap == pytest.approx(1)


def test_the_recipes_run(user):
    yolo, mmdetection, *others = snippets("recipes.md")
    results = {}
    for snippet in yolo, *others:
        names = {}
        exec(snippet, names)
        results |= names
    assert results["model"].trainer.best.exists()
    assert bgmix.Dataset("synthetic").classes == bgmix.SyntheticBags(1).classes and results["summary"]["objects"] >= 6
    assert results["energies"].shape == (2, 2, 512, 512) and np.median(results["energies"]) == pytest.approx(1)

    from mmdet.registry import DATASETS
    from mmengine import Config
    from mmengine.registry import init_default_scope

    init_default_scope("mmdet")
    Path("config.py").write_text(mmdetection)
    config = Config.fromfile("config.py")
    assert len(DATASETS.build(config.val_dataloader.dataset)[0]["data_samples"].gt_instances)
    np.random.seed(0)
    dataset = DATASETS.build(config.train_dataloader.dataset)
    # A turn can push objects out, so only a sample with more of them than its scan shows that the bank is used.
    labelled = [len(dataset.get_data_info(index)["instances"]) for index in range(len(dataset))]
    gained = [len(dataset[index]["data_samples"].gt_instances) - own for index, own in [*enumerate(labelled)] * 4]
    assert max(gained) == 1
