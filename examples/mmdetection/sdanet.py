"""The selective dense attention block of Wang et al. (ICCV 2021, section 4), as a neck to follow an FPN.

It is plain PyTorch. An MMDetection config names it as `sdanet.SDANet`, with this folder on `PYTHONPATH`.
"""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

SQUEEZE_RATIO = 2
"""How much narrower than the pyramid channel attention's hidden layer is."""
REFINEMENT_RATIO = 16
"""How much narrower than the pyramid the context vector's hidden layer is."""
SPATIAL_KERNEL = 7


class SDANet(nn.Module):
    """One block for each pyramid level. Each reads all the levels as they came in.

    It normalises over the batch, so training needs at least two images in each.
    """

    def __init__(self, levels: int = 5, channels: int = 256) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(levels, channels) for _ in range(levels))

    def forward(self, levels: Sequence[Tensor]) -> tuple[Tensor, ...]:
        return tuple(block(own, levels) for block, own in zip(self.blocks, levels, strict=True))


class Block(nn.Module):
    """Adds to one level what attention picks from all of them."""

    def __init__(self, levels: int, channels: int) -> None:
        super().__init__()
        self.channel = ChannelAttention(levels, channels)
        self.spatial = SpatialAttention(levels)
        self.refinement = Refinement(channels)

    def forward(self, own: Tensor, levels: Sequence[Tensor]) -> Tensor:
        stacked = torch.stack([resize(level, own.shape[2:]) for level in levels])
        summed = stacked.sum(0)
        weights = self.channel(summed).softmax(0) + self.spatial(summed).softmax(0)
        attended: Tensor = (stacked * weights).sum(0)
        context: Tensor = self.refinement(attended)
        return own + attended + context


def resize(level: Tensor, size: Sequence[int]) -> Tensor:
    """Pool by maximum down, or repeat the nearest cell up."""
    height, width = size
    is_larger = level.shape[2] > height or level.shape[3] > width
    resized: Tensor = (functional.adaptive_max_pool2d if is_larger else functional.interpolate)(level, (height, width))
    return resized


class ChannelAttention(nn.Module):
    """Gives each level a logit for each channel."""

    def __init__(self, levels: int, channels: int) -> None:
        super().__init__()
        hidden = channels // SQUEEZE_RATIO
        layers = OrderedDict(conv=nn.Conv2d(channels, hidden, 1, bias=False), norm=nn.BatchNorm2d(hidden))
        self.squeeze = nn.Sequential(layers)
        self.per_level = nn.ModuleList(nn.Conv2d(hidden, channels, 1) for _ in range(levels))

    def forward(self, summed: Tensor) -> Tensor:
        squeezed = self.squeeze(summed.mean((2, 3), keepdim=True)).relu()
        return torch.stack([conv(squeezed) for conv in self.per_level])


class SpatialAttention(nn.Module):
    """Gives each level a logit for each position."""

    def __init__(self, levels: int) -> None:
        super().__init__()
        self.per_level = nn.Conv2d(2, levels, SPATIAL_KERNEL, padding="same", bias=False)

    def forward(self, summed: Tensor) -> Tensor:
        logits: Tensor = self.per_level(torch.stack([summed.mean(1), summed.amax(1)], 1))
        return logits.transpose(0, 1).unsqueeze(2)


class Refinement(nn.Module):
    """Dependency refinement: one vector of global context, to add at every position."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = channels // REFINEMENT_RATIO
        self.attend = nn.Conv2d(channels, 1, 1)
        self.reduce = nn.Conv2d(channels, hidden, 1)
        self.norm = nn.LayerNorm([hidden, 1, 1])
        self.expand = nn.Conv2d(hidden, channels, 1)
        # The context starts at nothing.
        for parameter in self.expand.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        weights = self.attend(features).flatten(2).softmax(2)
        pooled = (features.flatten(2) * weights).sum(2)[..., None, None]
        context: Tensor = self.expand(self.norm(self.reduce(pooled)).relu())
        return context
