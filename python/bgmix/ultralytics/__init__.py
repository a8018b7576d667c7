"""A trainer for Ultralytics that takes its batches from bgmix's loader.

    YOLO("yolo11n.pt").train(data="data.yaml", trainer=bgmix.ultralytics.trainer("recommended"))

Ultralytics has a licence of its own, the AGPL. bgmix does not install it, and only this module imports it.
"""

from .._bank import Bank, as_bank
from .._dataset import Path
from .._transform import Config, Transform
from ._trainer import Base

__all__ = ["trainer"]


def trainer(config: Config | None = None, *, bank: Bank | Path | None = None, balanced: bool = False) -> type:
    """Return a class for `YOLO.train(trainer=...)`, which trains detection and segmentation.

    Args:
        config: A transform or config. It runs ahead of the geometry and colour that the hyperparameters ask for.
        bank: A library of items, in place of those of the training split. Second images always come from that split.
        balanced: Let images with rare classes come more often.
    """
    transform = None if config is None else Transform(config)
    if transform is not None and transform.white_level is not None:
        raise ValueError(
            f"white_level={transform.white_level}: Ultralytics' validation would read the scans without it"
        )
    library = as_bank(bank)
    if library is not None and not library._is_library:
        raise ValueError(f"bank={bank!r} is not a library of items; `bgmix.cut_items` makes one")
    if library is not None and (transform is None or not transform.needs_bank):
        raise ValueError(f"bank={bank!r} would not be used; give a config that projects items, such as 'recommended'")
    # The multi-process launch pickles the class, and these with it.
    return type("BgmixTrainer", (Base,), {"bgmix_config": transform, "bgmix_bank": library, "bgmix_balanced": balanced})
