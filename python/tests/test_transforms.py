import json
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

import bgmix

ALWAYS = bgmix.Sequence([bgmix.SelfPatchMixup(), bgmix.ColorPatchMixup()])


def test_bytes_and_plans_equal_rusts(example, tmp_path):
    plain, mixed, config = tmp_path / "plain", tmp_path / "mixed", tmp_path / "config.json"
    config.write_text('{"type": "sequence", "steps": []}')
    example("augment", "--config", config, "--out", plain)
    example("augment", plain, "--seed", 42, "--copies", 2, "--out", mixed)
    source, written = bgmix.Dataset(plain), bgmix.Dataset(mixed)
    lines = [json.loads(line) for line in (mixed / "plans.jsonl").read_text().splitlines()]
    assert any(line["plan"]["ops"] for line in lines)
    for number, line in enumerate(lines):
        image, boxes = source[number // 2][:2]
        plan = bgmix.BackgroundMixup().apply(image, boxes, seed=42, epoch=number % 2, index=number // 2)
        assert plan.to_dict() == line["plan"]
        assert np.array_equal(image, written[written.keys.index(line["image"])].image)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("shape", [(40, 50), (40, 50, 1), (40, 50, 2), (40, 50, 3), (40, 50, 4), (1, 1, 3), (0, 0, 3)])
def test_in_place_equals_the_copy_and_the_replay(dtype, shape):
    original = np.random.default_rng(0).uniform(0, 1 if dtype == np.float32 else 255, shape).astype(dtype)
    image, replayed = original.copy(), original.copy()
    copy = ALWAYS(image, [[3, 4, 9, 9]], [7], seed=1)
    assert np.array_equal(image, original) and copy.labels.tolist() == [7]
    plan = ALWAYS.apply(image, [[3, 4, 9, 9]], seed=1)
    bgmix.Plan(plan.to_json()).apply(replayed)
    assert plan == copy.plan and np.array_equal(image, copy.image) and np.array_equal(image, replayed)
    assert original.size == 0 or not np.array_equal(image, original)


def test_views_and_bgr(bag):
    expected = ALWAYS(bag.image, bag.boxes, seed=2).image
    frame = np.zeros((300, 200, 3), np.uint8)
    for view in frame[10:130, 20:180], frame[10:250:2, 20:180, ::-1]:
        frame[:], view[:] = 0, bag.image
        ALWAYS.apply(view, bag.boxes, seed=2)
        assert np.array_equal(view, expected) and frame.sum() == expected.sum()

    bgr = bag.image[..., ::-1].copy()
    assert np.array_equal(ALWAYS(np.asfortranarray(bgr), bag.boxes, seed=2, bgr=True).image[..., ::-1], expected)
    ALWAYS.apply(bgr, bag.boxes, seed=2, bgr=True)
    assert np.array_equal(bgr[..., ::-1], expected)


def test_boxes_in_any_form(bag):
    def plan(boxes):
        return bgmix.SelfPatchMixup().apply(bag.image, boxes, seed=3)

    rows = [[10, 20, 90, 80], [100, 5, 120, 30]]
    forms = [np.array(rows, dtype) for dtype in (np.float32, np.float64, np.int64, np.uint8, ">f4")]
    forms += [tuple(map(tuple, rows)), list(np.array(rows)), np.asfortranarray(rows, np.float32)]
    assert all(plan(form) == plan(rows) for form in forms)
    assert all(plan(none) == plan(None) != plan(rows) for none in ([], (), np.empty((0, 4)), np.empty(0)))


def test_what_cannot_be_done_in_place_raises(bag):
    frozen, before = bag.image.copy(), bag.image.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(bytearray(33), np.uint16, offset=1).reshape(4, 4)
    for image, boxes, error, message in [
        (frozen, [], ValueError, "read-only"),
        (bag.image[:, ::2], [], ValueError, "strides"),
        (bag.image[::-1], [], ValueError, "strides"),
        (unaligned, [], ValueError, "aligned"),
        (bag.image.transpose(2, 0, 1), [], ValueError, "H×W×C"),
        (bag.image.astype(float), [], TypeError, "float64"),
        (bag.image.tolist(), [], TypeError, "NumPy array"),
        (bag.image, [1, 2, 3, 4], ValueError, "N×4"),
        (bag.image, [[5, 5, 1, 1]], ValueError, "inverted"),
    ]:
        with pytest.raises(error, match=message):
            ALWAYS.apply(image, boxes, seed=0)
    with pytest.raises(ValueError, match="size or labels"):
        bgmix.Transform("dino").apply(bag.image, bag.boxes)
    assert np.array_equal(bag.image, before)


def test_configs_are_checked_and_transforms_pickle(bag, tmp_path):
    with pytest.raises(ValueError, match=r"alpha: 0.5..=0.1 is reversed"):
        bgmix.SelfPatchMixup(alpha=(0.5, 0.1))
    with pytest.raises(ValueError, match="labels have the shape"):
        ALWAYS(bag.image, [[1, 1, 2, 2]], [1, 2])

    parts = bgmix.BackgroundMixup(self_patch=bgmix.SelfPatchMixup(patches=np.int64(2)), self_patch_probability=1)
    choice = bgmix.RandomChoice([parts, "physical", {"type": "mixup"}], weights=[3, 1, 1])
    (tmp_path / "config.json").write_text(json.dumps(choice.config), "utf-8-sig")
    bank = bgmix.Samples([bag]).select([0])
    copies = [(pickle.loads(pickle.dumps(choice)), pickle.loads(pickle.dumps(bank)))]
    assert isinstance(copies[0][0], bgmix.RandomChoice)
    for index in range(20):
        expected = choice(*bag[:4], seed=1, index=index, bank=bank)
        for transform, its_bank in [*copies, (bgmix.Transform(tmp_path / "config.json"), bank)]:
            assert transform(*bag[:4], seed=1, index=index, bank=its_bank).plan == expected.plan
        replayed = bgmix.replay(pickle.loads(pickle.dumps(expected.plan)), *bag[:4], bank=bank)
        assert np.array_equal(replayed.image, expected.image) and np.array_equal(replayed.masks, expected.masks)


def test_the_gil_is_released():
    """Only a second thread that runs during the call can find the array in use."""
    image, refused = np.zeros((2000, 2000), np.uint8), threading.Event()

    def compete():
        while not refused.is_set():
            try:
                bgmix.ColorPatchMixup(patches=300).apply(image, seed=0)
            except ValueError:
                refused.set()

    threads = [threading.Thread(target=compete) for _ in range(2)]
    for thread in threads:
        thread.start()
    was_refused = refused.wait(60)
    refused.set()
    for thread in threads:
        thread.join()
    assert was_refused


def test_only_numpy_is_needed_and_its_seed_repeats_a_run():
    script = """
import sys, bgmix, numpy as np
def plans():
    np.random.seed(0)
    return [bgmix.ColorPatchMixup().apply(np.zeros((9, 9), np.uint8)) for _ in range(2)]
assert plans() == plans() and plans()[0] != plans()[1] and "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
