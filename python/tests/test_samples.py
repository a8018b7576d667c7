import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import bgmix

PROJECT = bgmix.Transform({"type": "threat_projection"})
BAGS = bgmix.SyntheticBags(24, (120, 96))


def run_script(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


def test_kept_and_attributes_follow_the_objects():
    image = np.full((96, 120, 3), 200, np.uint8)
    boxes = [[0, 0, 5, 5], [50, 40, 70, 60], [115, 90, 120, 96]]
    crop = {"type": "random_crop", "width": 80, "height": 70}
    pipeline = bgmix.Sequence([crop, {"type": "threat_projection", "items": 1}])
    tracks = [{"track": np.int64(10 + index)} for index in range(3)]
    out = pipeline(image, boxes, [0, 1, 2], attributes=tracks, seed=1, bank=BAGS)
    assert out.kept.tolist() == [1, -1] and out.attributes == [{"track": 11}, {}]
    assert len(out) == 6 and pickle.loads(pickle.dumps(out)).kept.tolist() == [1, -1]
    assert (out.plan.changes_pixels, out.plan.changes_geometry, out.plan.changes_labels) == (True, True, True)

    batch = next(iter(bgmix.Loader(bgmix.Samples([out]), {"type": "vertical_flip"})))
    assert batch.kept[0].tolist() == [0, 1] and batch.attributes == [out.attributes]


def test_the_white_level_is_stated_on_a_source_a_loader_or_a_call():
    image = np.full((20, 20), 4095, np.uint16)
    plain = bgmix.Samples([(image,)])
    with pytest.raises(RuntimeError, match="white_level.*4095"):
        next(iter(bgmix.Loader(plain)))
    with pytest.raises(ValueError, match="white_level.*4095"):
        bgmix.ColorPatchMixup().apply(image, seed=0)
    stated = pickle.loads(pickle.dumps(bgmix.Samples([(image,)], white_level=4095)))
    for loader in bgmix.Loader(stated, dtype=np.uint8), bgmix.Loader(plain, dtype=np.uint8, white_level=4095):
        assert (next(iter(loader)).images == 255).all()

    out = bgmix.ColorPatchMixup()(image, seed=0, white_level=4095)
    assert bgmix.ColorPatchMixup().apply(image, seed=0, white_level=4095) == out.plan
    assert np.array_equal(image, out.image) and image.min() < image.max() <= out.white_level == 4095


@pytest.mark.parametrize(("channels", "has_alpha"), [(2, None), (4, False)])
def test_every_energy_is_mixed_and_loaded(channels, has_alpha):
    image = np.random.default_rng(0).integers(0, 256, (30, 40, channels), np.uint8)
    out = bgmix.SelfPatchMixup()(image, seed=0, has_alpha=has_alpha)
    assert (out.image != image).any((0, 1)).all()
    assert np.array_equal(bgmix.SelfPatchMixup()(image, seed=0, has_alpha=True).image[..., -1], image[..., -1])

    source = bgmix.Samples([(image,)], has_alpha=has_alpha)
    mean = np.arange(channels) * 10.0
    batch = next(iter(bgmix.Loader(source, layout="nhwc", mean=mean, std=[2] * channels)))
    assert np.allclose(batch.images[0], (image - mean) / 2)


def test_a_banks_classes_are_matched_by_name():
    ours = bgmix.Samples([(np.full((96, 120, 3), 200, np.uint8),)] * 8, ["firearm", "knife"])
    with pytest.raises(ValueError, match="Gun.*Wrench.*no match"):
        bgmix.Loader(ours, PROJECT, bank=BAGS)
    bank = bgmix.Bank(BAGS, rename={"Gun": "firearm"}, exclude=["Wrench", "Scissors"])
    batch = next(iter(bgmix.Loader(ours, PROJECT, bank=pickle.loads(pickle.dumps(bank)))))
    assert set(np.concatenate(batch.labels)) == {0, 1}
    for labels, plan in zip(batch.labels, batch.plans, strict=True):
        donors = [BAGS[BAGS.keys.index(op["image"])].labels[op["object"]] for op in plan.ops]
        assert [BAGS.classes[label] for label in donors] == [["Gun", "Knife"][label] for label in labels]


def test_a_selection_may_repeat_an_image():
    batches = list(bgmix.Loader(BAGS.select([0, 0, 1]), {"type": "copy_paste"}, batch_size=1))
    assert len(batches) == 3 and all(batch.plans[0].ops for batch in batches)


def test_a_missing_file_raises_its_own_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.json"):
        bgmix.Transform(tmp_path / "absent.json")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_child_forked_while_the_bank_indexes_does_not_wait_for_it():
    run_script("""
import os, signal, threading, time, bgmix
bank = bgmix.SyntheticBags(3000, (64, 64))
project = lambda: bgmix.Transform({"type": "threat_projection"})(bank[0].image, seed=0, bank=bank)
threading.Thread(target=project).start()
time.sleep(0.05)
if (child := os.fork()) == 0:
    signal.alarm(200)
    os._exit(0 if project().plan.ops else 1)
assert os.waitpid(child, 0)[1] == 0
""")


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
def test_a_batch_that_cannot_be_allocated_is_an_error():
    run_script("""
import resource, bgmix, pytest
resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
with pytest.raises(ValueError, match="no memory"):
    next(iter(bgmix.Loader(bgmix.SyntheticBags(16, (32, 32)), size=8000, threads=1)))
""")


def test_a_loader_whose_bank_has_no_good_item_warns():
    blank = bgmix.Samples([(np.full((60, 60), 255, np.uint8), [[9, 9, 40, 40]], [0])] * 4)
    with pytest.warns(UserWarning, match="4 of the last 4 images.*too faint"):
        list(bgmix.Loader(blank, PROJECT, batch_size=1))


@pytest.mark.filterwarnings("error")
def test_rare_skips_that_meet_in_one_small_batch_are_no_cause_for_a_warning():
    blank = bgmix.Samples([(np.full((60, 60), 255, np.uint8), [[9, 9, 40, 40]], [0])] * 800)
    seldom = {"type": "threat_projection", "probability": 0.1}
    batches = list(bgmix.Loader(blank, seldom, bank=blank.select(range(4)), batch_size=2))
    assert any(all(plan.skipped for plan in batch.plans) for batch in batches)


def test_a_library_is_a_loaders_bank(example, tmp_path):
    example("items", "--out", tmp_path / "library")
    for picture in (tmp_path / "library/items").glob("[KWS]*/*.png"):
        picture.unlink()
    bags = bgmix.Samples([(np.full((200, 200, 3), 200, np.uint8),)] * 4, ["Baton", "gun"])
    for bank in tmp_path / "library", pickle.loads(pickle.dumps(bgmix.Bank(tmp_path / "library"))):
        assert set(np.concatenate(next(iter(bgmix.Loader(bags, PROJECT, bank=bank))).labels)) == {1}


def test_an_item_that_reaches_into_another_box_is_not_projected():
    donor = np.full((160, 240, 3), 240, np.uint8)
    boxes = [[40, 40, 140, 100], [130, 60, 190, 70]]
    for left, top, right, bottom in boxes:
        donor[top:bottom, left:right] = (30, 60, 120)
    bag = np.full((400, 400, 3), 255, np.uint8)
    bag[20:-20, 20:-20] = (240, 200, 150)
    bank = bgmix.Samples([(donor, boxes, [0, 1])])
    for seed in range(10):
        assert len(PROJECT(bag, seed=seed, bank=bank).boxes) == 0


def test_a_pasted_donor_keeps_its_fourth_energy():
    bag = np.full((80, 80, 4), 230, np.uint8)
    donor = bag.copy()
    donor[20:40, 20:40] = (27, 68, 123, 27)
    bank = bgmix.Samples([(donor, [[20, 20, 40, 40]], [0])])
    out = bgmix.Transform({"type": "copy_paste"})(bag, seed=0, bank=bank, has_alpha=False)
    left, top, right, bottom = out.boxes[0].astype(int)
    assert out.image[(top + bottom) // 2, (left + right) // 2].tolist() == [27, 68, 123, 27]
