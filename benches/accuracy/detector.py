"""A small detector: a pretrained MobileNetV4 to stride 16, and one dense anchor-free level."""

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision import ops

import bgmix

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
STRIDE = 16
WIDTH = 96


class Backbone(nn.Module):
    """The pretrained layers. Those to stride 4 are frozen: they have few weights, and cost much to train."""

    def __init__(self) -> None:
        super().__init__()
        net = timm.create_model(BACKBONE, pretrained=True)
        stem = [net.get_submodule(name) for name in ("conv_stem", "bn1", "blocks.0")]
        self.frozen = nn.Sequential(*stem).requires_grad_(False)
        self.to_stride_8 = net.get_submodule("blocks.1")
        self.to_stride_16 = net.get_submodule("blocks.2")

    def forward(self, images: Tensor) -> Tensor:
        # In training mode, the frozen layers' norms would follow each batch.
        self.frozen.eval()
        with _half_precision(images.device):
            early = self.to_stride_8(self.frozen(images))
        # Depthwise convolutions train slower in bfloat16 than in float32.
        late: Tensor = self.to_stride_16(early.float())
        return late


class Head(nn.Module):
    """Each cell predicts class scores and its distances to a box's four sides, as in FCOS."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.neck = nn.Sequential(_block(WIDTH, WIDTH), _block(WIDTH, WIDTH))
        self.scores = nn.Conv2d(WIDTH, classes, 3, padding=1)
        self.sides = nn.Conv2d(WIDTH, 4, 3, padding=1)
        for layer, bias in (self.scores, -4.0), (self.sides, 0.0):
            nn.init.normal_(layer.weight, std=0.01)
            layer.bias = nn.Parameter(torch.full([layer.out_channels], bias))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return logits (images × cells × classes), boxes (images × cells × 4) and cell centres."""
        with _half_precision(features.device):
            features = self.neck(features).float()
        rows, columns = (torch.arange(side, device=features.device) for side in features.shape[2:])
        centres = (torch.cartesian_prod(rows, columns).flip(1) + 0.5) * STRIDE
        sides = self.sides(features).flatten(2).mT.clamp(max=4).exp() * STRIDE
        boxes = torch.cat([centres - sides[..., :2], centres + sides[..., 2:]], -1)
        return self.scores(features).flatten(2).mT, boxes, centres


class Detector(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.head = Head(classes)

    def loss(self, images: Tensor, boxes: list[Tensor], labels: list[Tensor]) -> Tensor:
        """Quality focal loss on scores, whose target is the box's IoU, and GIoU loss on boxes."""
        logits, predicted, centres = self.head(self.backbone(images))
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
        logits, boxes, _ = self.head(self.backbone(images))
        found = []
        for scores, candidates in zip(logits.sigmoid(), boxes, strict=True):
            cells, classes = (scores > 0.02).nonzero(as_tuple=True)
            keep = ops.batched_nms(candidates[cells], scores[cells, classes], classes, 0.6)[:limit]
            found.append((candidates[cells[keep]], classes[keep], scores[cells[keep], classes[keep]]))
        return found


def as_input(batch: bgmix.Batch, device: torch.device) -> Tensor:
    """View an NHWC batch as NCHW in channels-last order, which convolutions run fastest on."""
    return torch.from_numpy(batch.images).permute(0, 3, 1, 2).to(device)


def has_bfloat16(device: torch.device) -> bool:
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()


def _block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def _half_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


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
