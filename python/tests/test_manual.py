import re
from pathlib import Path

import PIL.Image
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

ROOT = Path(__file__).parents[2]


def test_the_manuals_snippets_run(example, tmp_path, monkeypatch):
    example("augment", "--format", "yolo", "--out", tmp_path / "generated")
    dataset = tmp_path / "path/to/dataset"
    for kind in "images", "labels":
        (dataset / kind).mkdir(parents=True)
        (tmp_path / "generated" / kind).rename(dataset / kind / "train")
    (dataset / "classes.txt").write_text("Knife\nGun\nWrench\nScissors\n")
    monkeypatch.chdir(tmp_path)

    boxes = tv_tensors.BoundingBoxes([[5, 5, 20, 20]], format="XYXY", canvas_size=(448, 440))
    names = {"epochs": 1, "torch": torch, "v2": v2, "bounding_boxes": boxes, "label_tensor": torch.tensor([0])}
    names["pil_image"] = PIL.Image.new("RGB", (440, 448), "white")
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    for snippet in snippets:
        exec(snippet, names)
    assert len(snippets) > 3 and names["target"]["boxes"].shape == (1, 4)
