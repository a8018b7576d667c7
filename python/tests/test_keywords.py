"""The classes with keywords, against what Rust's config reader says that it takes."""

import inspect
import re

import numpy as np
import pytest

import bgmix

ON_EVERY_NODE = {"probability", "white_level"}
COMPOSITORS = {"sequence", "random_choice", "preset"}
REQUIRED = {kind: {"width": 8, "height": 8} for kind in ("resize", "random_crop", "pad", "mosaic")}


def rust_expects(config):
    """Return the names that the error for an unknown one offers."""
    with pytest.raises(ValueError, match="unknown") as raised:
        bgmix.Transform(config)
    return set(re.findall(r"\w+", str(raised.value).partition("expected")[2])) - {"one", "of", "or"}


@pytest.mark.parametrize("kind", sorted(rust_expects({"type": "?"}) - COMPOSITORS))
def test_every_transform_has_a_class_with_just_its_keys(kind):
    cls = getattr(bgmix, kind.title().replace("_", ""))
    keys = rust_expects({"type": kind, "?": 0}) | ON_EVERY_NODE
    assert cls.__name__ in bgmix.__all__ and set(inspect.signature(cls).parameters) == keys

    given = REQUIRED.get(kind, {}) | {"probability": 0.5}
    full = bgmix.Transform({"type": kind} | given).config
    assert cls(**given).config == full == cls(**{key: full[key] for key in full.keys() - {"type"}}).config


def test_config_shows_presets_and_defaults_in_full():
    paper = bgmix.Sequence(["paper"]).config["steps"][0]
    assert paper["type"] == "background_mixup" and paper["self_patch_probability"] == 0.4
    assert paper["self_patch"]["patches"] == [1, 5] and paper["color_patch"]["alpha"] == [0.7, 0.9]


def test_numpy_numbers_are_options():
    two, side = np.int64(2), np.uint16(40)
    bags = bgmix.SyntheticBags(np.int32(6), np.array([50, 40]), two)
    resize = bgmix.Resize(width=side, height=side, probability=np.float32(1))
    loader = bgmix.Loader(bags, resize, size=side, batch_size=two, seed=two, shuffle=np.False_, threads=two)
    loader.set_epoch(two)
    assert next(iter(loader)).images.shape == next(loader.epoch(two, two)).images.shape == (2, 3, 40, 40)
    assert resize(*bags[two][:3], seed=two, epoch=two, index=two).image.shape == (40, 40, 3)


def test_a_plan_takes_a_dict(bag):
    plan = bgmix.SelfPatchMixup()(bag.image, bag.boxes, seed=1).plan
    assert bgmix.Plan(plan.to_dict()) == plan
    with pytest.raises(ValueError, match="missing field"):
        bgmix.Plan({})
