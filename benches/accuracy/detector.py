"""A small detector: a pretrained ResNet-18 to its third stage, and one dense anchor-free level."""

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval
from torchvision import ops

STRIDE = 16
WIDTH = 96


class Detector(nn.Module):
    """Each cell predicts class scores and its distances to a box's four sides, as in FCOS."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        resnet = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
        parts = dict(resnet.named_children())
        # The first stage is frozen, as in MMDetection's configs, so its norms fold into its weights.
        for owner in [resnet, *parts["layer1"].children()]:
            children = dict(owner.named_children())
            for conv, norm in ("conv1", "bn1"), ("conv2", "bn2"):
                if isinstance(weights := children.get(conv), nn.Conv2d):
                    setattr(owner, conv, fuse_conv_bn_eval(weights, children[norm]))  # type: ignore[arg-type]
                    setattr(owner, norm, nn.Identity())
        stem = [resnet.get_submodule("conv1"), parts["maxpool"], parts["act1"], parts["layer1"]]
        self.frozen = nn.Sequential(*stem).requires_grad_(False)
        self.backbone = nn.Sequential(parts["layer2"], parts["layer3"])
        self.neck = nn.Sequential(_block(256, WIDTH), _block(WIDTH, WIDTH))
        self.scores = nn.Conv2d(WIDTH, classes, 3, padding=1)
        self.sides = nn.Conv2d(WIDTH, 4, 3, padding=1)
        for layer, bias in (self.scores, -4.0), (self.sides, 0.0):
            nn.init.normal_(layer.weight, std=0.01)
            layer.bias = nn.Parameter(torch.full([layer.out_channels], bias))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return logits (images × cells × classes), boxes (images × cells × 4) and cell centres."""
        with torch.autocast(images.device.type, torch.bfloat16, enabled=_has_bfloat16(images.device)):
            features = self.neck(self.backbone(self.frozen(images))).float()
        rows, columns = (torch.arange(side, device=images.device) for side in features.shape[2:])
        centres = (torch.cartesian_prod(rows, columns).flip(1) + 0.5) * STRIDE
        sides = self.sides(features).flatten(2).mT.clamp(max=4).exp() * STRIDE
        boxes = torch.cat([centres - sides[..., :2], centres + sides[..., 2:]], -1)
        return self.scores(features).flatten(2).mT, boxes, centres

    def loss(self, images: Tensor, boxes: list[Tensor], labels: list[Tensor]) -> Tensor:
        """Quality focal loss on scores, whose target is the box's IoU, and GIoU loss on boxes."""
        logits, predicted, centres = self(images)
        owners = [_assign(centres, truth) for truth in boxes]
        positive = torch.stack(owners) >= 0
        truth = torch.cat([own[owner[owner >= 0]] for own, owner in zip(boxes, owners, strict=True)])
        classes = torch.cat([own[owner[owner >= 0]] for own, owner in zip(labels, owners, strict=True)])
        quality = ops.box_iou(predicted[positive].detach(), truth).diagonal()
        target = torch.zeros_like(logits)
        target[positive] = F.one_hot(classes, logits.shape[-1]) * quality[:, None]
        focal = F.binary_cross_entropy_with_logits(logits, target, reduction="none") * (logits.sigmoid() - target) ** 2
        overlap: Tensor = ops.generalized_box_iou_loss(predicted[positive], truth, reduction="sum")
        total: Tensor = focal.sum() + 2 * overlap
        return total / max(len(truth), 1)

    @torch.no_grad()
    def detect(self, images: Tensor, limit: int = 20) -> list[tuple[Tensor, Tensor, Tensor]]:
        """Return each image's boxes, classes and scores."""
        logits, boxes, _ = self(images)
        found = []
        for scores, candidates in zip(logits.sigmoid(), boxes, strict=True):
            cells, classes = (scores > 0.02).nonzero(as_tuple=True)
            keep = ops.batched_nms(candidates[cells], scores[cells, classes], classes, 0.6)[:limit]
            found.append((candidates[cells[keep]], classes[keep], scores[cells[keep], classes[keep]]))
        return found


def _block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def _has_bfloat16(device: torch.device) -> bool:
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else bool(torch.cpu._is_avx512_bf16_supported())


def _assign(centres: Tensor, boxes: Tensor) -> Tensor:
    """Give each cell near a box's centre, and inside it, to the smallest such box; -1 to others."""
    if len(boxes) == 0:
        return torch.full([len(centres)], -1, device=centres.device)
    sizes = boxes[:, 2:] - boxes[:, :2]
    # Reaching at least half a cell gives even the smallest box one.
    reach = (sizes / 2).clamp(STRIDE / 2, 1.5 * STRIDE)
    near = ((centres[:, None] - (boxes[:, :2] + boxes[:, 2:]) / 2).abs() <= reach).all(-1)
    area, owner = torch.where(near, sizes.prod(-1), torch.inf).min(1)
    return torch.where(area.isfinite(), owner, -1)
