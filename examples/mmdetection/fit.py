"""Shrinks one of the two configs to a size that a CPU allows, and trains it until it fits a few scans.

    python examples/mmdetection/fit.py sdanet path/to/annotations.json path/to/images

This shows that the parts work together. It scores the scans that it trained on, so it says nothing of accuracy.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from mmengine.config import Config
from mmengine.runner import Runner

CONFIGS = Path(__file__).parent / "configs"
SCANS = 6
SIDE = 160
"""The longer side of an image, in pixels."""
STAGE_CHANNELS = [16, 32, 64, 128]
PYRAMID_CHANNELS = 32
PASS_MARK = 0.5
"""The AP50 that counts as a fit."""


def shrink_dino(model: Config) -> None:
    """Keep three of twelve transformer layers, and few queries."""
    model.neck.in_channels = STAGE_CHANNELS[1:]
    model.encoder.num_layers = 1
    model.decoder.num_layers = 2
    for part in model.encoder, model.decoder:
        part.layer_cfg.ffn_cfg.feedforward_channels = 128
    model.num_queries = model.test_cfg.max_per_img = 20
    model.dn_cfg.group_cfg.num_dn_queries = 10


def shrink_sdanet(model: Config) -> None:
    """Narrow every part, and keep few proposals."""
    pyramid, attention = model.neck
    pyramid.update(in_channels=STAGE_CHANNELS, out_channels=PYRAMID_CHANNELS)
    attention.channels = PYRAMID_CHANNELS
    model.rpn_head.update(in_channels=PYRAMID_CHANNELS, feat_channels=PYRAMID_CHANNELS)
    model.rpn_head.anchor_generator.scales = [4]
    heads = model.roi_head
    for extractor in heads.bbox_roi_extractor, heads.mask_roi_extractor:
        extractor.out_channels = PYRAMID_CHANNELS
    for head in heads.bbox_head:
        head.update(in_channels=PYRAMID_CHANNELS, fc_out_channels=128)
    heads.mask_head.update(in_channels=PYRAMID_CHANNELS, conv_out_channels=PYRAMID_CHANNELS, num_convs=2)
    for proposals in model.train_cfg.rpn_proposal, model.test_cfg.rpn:
        proposals.update(nms_pre=200, max_per_img=100)
    for stage in model.train_cfg.rcnn:
        stage.sampler.num = 32


SYSTEMS = {
    "dino": ("dino_bgm_pidray.py", shrink_dino, 5e-4),
    "sdanet": ("sdanet_pidray.py", shrink_sdanet, 1e-3),
}
"""Each system's config, how to shrink it, and its learning rate from random weights."""


def first_scans(annotations: Path) -> str:
    """Return a COCO file with only the first scan of each of a few classes."""
    coco = json.loads(annotations.read_text())
    first_of_class = {found["category_id"]: found["image_id"] for found in reversed(coco["annotations"])}
    ids = sorted(set(first_of_class.values()))[:SCANS]
    coco["images"] = [image for image in coco["images"] if image["id"] in ids]
    coco["annotations"] = [found for found in coco["annotations"] if found["image_id"] in ids]
    return json.dumps({"info": {}} | coco)


def use_scans(config: Config, annotations: Path, images: Path) -> None:
    """Train and score on the same scans, at one small size."""
    resize = {"type": "Resize", "scale": (SIDE, SIDE), "keep_ratio": True}
    for loader in config.train_dataloader, config.val_dataloader:
        loader.update(num_workers=0, persistent_workers=False)
        dataset = loader.dataset
        dataset.update(data_root=None, ann_file=str(annotations), data_prefix={"img": str(images)})
        dataset.pipeline = [resize if step.type in ("Resize", "RandomChoice") else step for step in dataset.pipeline]
    config.val_evaluator.ann_file = str(annotations)


def small_config(system: str, epochs: int) -> Config:
    """Return the system's config with a narrow ResNet-18 that starts from random weights."""
    file, shrink, rate = SYSTEMS[system]
    config = Config.fromfile(CONFIGS / file)
    width = STAGE_CHANNELS[0]
    config.model.backbone.update(depth=18, base_channels=width, stem_channels=width, frozen_stages=-1, init_cfg=None)
    config.model.backbone.norm_cfg = {"type": "GN", "num_groups": 8}
    shrink(config.model)
    config.optim_wrapper = {"optimizer": {"type": "AdamW", "lr": rate}, "clip_grad": {"max_norm": 1}}
    config.param_scheduler = [
        {"type": "LinearLR", "start_factor": 0.01, "by_epoch": False, "end": 30},
        {"type": "CosineAnnealingLR"},
    ]
    config.train_cfg.update(max_epochs=epochs, val_interval=epochs)
    config.default_hooks.checkpoint = None
    config.randomness = {"seed": 0}
    config.log_level = "WARNING"
    return config


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("annotations", type=Path, help="PIDray's labels, as COCO with masks")
    parser.add_argument("images", type=Path, help="the folder of its images")
    parser.add_argument("--epochs", type=int, default=200)
    args = parser.parse_args()

    config = small_config(args.system, args.epochs)
    with tempfile.TemporaryDirectory() as folder:
        few = Path(folder, "few.json")
        few.write_text(first_scans(args.annotations))
        use_scans(config, few, args.images)
        config.work_dir = folder
        runner = Runner.from_cfg(config)
        runner.train()
        scores = {name: score for name, score in runner.val_loop.run().items() if name.endswith("mAP_50")}
    print(args.system, scores)
    if not scores or min(scores.values()) <= PASS_MARK:
        sys.exit(f"{args.system} did not fit: an AP50 is not above {PASS_MARK}")


if __name__ == "__main__":
    main()
