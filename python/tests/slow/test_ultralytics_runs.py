"""Whole runs of Ultralytics, which take minutes. `.ci/run ultralytics` runs them."""

import json
import subprocess
import sys

import numpy as np
import pytest
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

import bgmix

pytestmark = pytest.mark.usefixtures("offline_ultralytics")

TINY_MODEL = {
    "nc": 4,
    "backbone": [
        [-1, 1, "Conv", [16, 3, 2]],
        [-1, 1, "Conv", [24, 3, 2]],
        [-1, 1, "Conv", [48, 3, 2]],
        [-1, 1, "C2f", [48, True]],
        [-1, 1, "Conv", [64, 3, 2]],
        [-1, 1, "C2f", [64, True]],
    ],
    "head": [
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 3], 1, "Concat", [1]],
        [-1, 1, "Conv", [48, 3, 1]],
    ],
}
HEADS = {"detect": [[8], 1, "Detect", ["nc"]], "segment": [[8], 1, "Segment", ["nc", 8, 16]]}
OPTIONS = {"imgsz": 128, "batch": 8, "nbs": 8, "device": "cpu", "plots": False, "amp": False, "val": False}

SEEDS = 3
MARGIN = 0.04
"""How much lower our mean AP50 may be: about twice the standard error of the difference."""


def tiny_model(task, folder):
    from ultralytics import YOLO

    file = folder / "tiny.yaml"
    file.write_text(json.dumps(TINY_MODEL | {"head": [*TINY_MODEL["head"], HEADS[task]]}))
    return YOLO(file, task)


@pytest.mark.parametrize("task", HEADS)
def test_a_small_model_learns_as_well_as_on_ultralytics_own_loader(yolo_bags, tmp_path, task):
    data = yolo_bags(192, 96, (160, 128))

    def ap50(trainer, seed):
        schedule = {"epochs": 24, "close_mosaic": 6, "optimizer": "AdamW", "lr0": 0.005, "warmup_bias_lr": 0.0}
        metrics = tiny_model(task, tmp_path).train(data=data, trainer=trainer, seed=seed, **OPTIONS, **schedule)
        return [metrics.box.map50, *([metrics.seg.map50] if task == "segment" else [])]

    theirs = np.mean([ap50(None, seed) for seed in range(SEEDS)], 0)
    ours = np.mean([ap50(bgmix.ultralytics.trainer(), seed) for seed in range(SEEDS)], 0)
    print(f"\n{task}: AP50 on Ultralytics' loader {theirs}, and on ours {ours}")
    assert theirs[0] > 0.5
    assert all(our > their - MARGIN for our, their in zip(ours, theirs, strict=True))


def test_the_multi_process_launch_shares_each_epoch(yolo_bags, tmp_path, monkeypatch):
    """Ultralytics launches processes only for GPUs, so a subclass puts each on the CPU. The launch is its own."""
    from ultralytics.utils.dist import generate_ddp_command

    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    log = str(tmp_path / "rank")

    class OnTwoCpus(bgmix.ultralytics.trainer(bgmix.ColorPatchMixup(patches=1))):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            self.world_size = 2

        def get_dataset(self):
            if distributed.is_torchelastic_launched():
                distributed.init_process_group("gloo")
            return super().get_dataset()

        def _setup_ddp(self):
            start = DistributedDataParallel.__init__
            DistributedDataParallel.__init__ = lambda self, model, device_ids, **keywords: start(
                self, model, **keywords
            )

        def final_eval(self):
            """In several processes, this one step insists on a GPU."""

        def preprocess_batch(self, batch):
            with open(f"{log}{distributed.get_rank()}", "a") as file:
                for name, plan in zip(batch["im_file"], batch["plans"], strict=True):
                    print(json.dumps([self.epoch, name, [op["type"] for op in plan.ops]]), file=file)
            return super().preprocess_batch(batch)

    data = yolo_bags(16, 4, (160, 128))
    model = tiny_model("detect", tmp_path).overrides["model"]
    trainer = OnTwoCpus(overrides=OPTIONS | {"model": str(model), "data": str(data), "epochs": 2, "close_mosaic": 1})
    subprocess.run(generate_ddp_command(trainer)[0], check=True, timeout=600)

    ranks = [list(map(json.loads, (tmp_path / f"rank{rank}").read_text().splitlines())) for rank in range(2)]
    assert [len(rank) for rank in ranks] == [16, 16] and trainer.last.exists()
    for epoch in range(2):
        samples = [(name, ops) for at, name, ops in ranks[0] + ranks[1] if at == epoch]
        assert len(dict(samples)) == 16
        assert {(ops[0], "mosaic" in ops) for _, ops in samples} == {("color_patch", epoch == 0)}
