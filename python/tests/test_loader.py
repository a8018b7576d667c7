import gc
import json
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch

import bgmix

BAGS = bgmix.SyntheticBags(13, (80, 60))
PIPELINE = bgmix.Sequence(["physical", {"type": "threat_projection"}, {"type": "quarter_turn"}])


def test_batches_equal_the_transforms_own_output():
    loader = bgmix.Loader(BAGS, PIPELINE, batch_size=5, size=80, dtype=np.uint8, layout="nhwc", masks=True, seed=9)
    assert len(loader) == 3
    for epoch in range(2):
        for batch in loader:
            for slot, index in enumerate(batch.indices):
                expected = PIPELINE(*BAGS[index][:4], seed=9, epoch=epoch, index=index, bank=BAGS)
                width, height = batch.sizes[slot]
                assert np.array_equal(batch.images[slot, :height, :width], expected.image)
                assert np.array_equal(batch.masks[slot][:, :height, :width], expected.masks)
                assert np.array_equal(batch.labels[slot], expected.labels)
                assert np.allclose(batch.plans[slot].to_original(batch.boxes[slot][:1]), BAGS[index].boxes[:1])


def test_tensors_share_a_batch_and_outlive_the_loader():
    loader = bgmix.Loader(BAGS, PIPELINE, batch_size=2, size=64)
    batch = next(loader.epoch(0, start_batch=3))
    held, copy = torch.from_numpy(batch.images)[1], batch.images[1].copy()
    assert held.data_ptr() == batch.images[1].ctypes.data
    del batch
    assert sum(len(batch.indices) for _ in range(5) for batch in loader) == 65
    del loader
    gc.collect()
    assert np.array_equal(held.numpy(), copy)


def test_errors_name_their_cause():
    with pytest.raises(ValueError, match="rank"):
        bgmix.Loader(BAGS, rank=2)
    with pytest.raises(RuntimeError, match="sample 0.*object to cut"):
        next(iter(bgmix.Loader(bgmix.Samples([(np.zeros((4, 4), np.uint8),)]), {"type": "threat_projection"})))


def test_ctrl_c_interrupts_a_batch_that_would_take_hours():
    script = """
import bgmix
slow = bgmix.ColorPatchMixup(patches=1000, size=1)
batches = iter(bgmix.Loader(bgmix.SyntheticBags(99999, (64, 64)), bgmix.Sequence([slow] * 100), batch_size=99999))
print(flush=True)
next(batches)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


def one_rank(rank, folder):
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    sums = {}
    for batch in bgmix.Loader(BAGS, PIPELINE, batch_size=3, size=64, rank=rank, world_size=2):
        # This would hang if the ranks had different numbers of batches.
        torch.distributed.all_reduce(torch.from_numpy(batch.images).sum())
        sums |= {index: float(image.sum()) for index, image in zip(batch.indices, batch.images, strict=True)}
    (folder / f"{rank}.json").write_text(json.dumps(list(sums.items())))
    torch.distributed.destroy_process_group()


def test_two_processes_share_an_epoch(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    torch.multiprocessing.spawn(one_rank, (tmp_path,), nprocs=2)
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2)]
    alone = next(iter(bgmix.Loader(BAGS, PIPELINE, batch_size=13, size=64)))
    expected = {index: float(image.sum()) for index, image in zip(alone.indices, alone.images, strict=True)}
    assert [len(rank) for rank in ranks] == [7, 7] and dict(ranks[0] + ranks[1]) == expected


def test_another_transform_takes_over_at_an_epoch():
    loader = bgmix.Loader(BAGS, bgmix.Mosaic(), transform_from={2: bgmix.VerticalFlip()})
    loader.set_transform(bgmix.HorizontalFlip(), from_epoch=3)
    for copy in loader, pickle.loads(pickle.dumps(loader)):
        kinds = [next(copy.epoch(epoch)).plans[0].ops[0]["type"] for epoch in range(1, 5)]
        assert kinds == ["mosaic", "vertical_flip", "horizontal_flip", "horizontal_flip"]


def test_weights_and_balance_choose_the_samples():
    scans = bgmix.Samples([(BAGS[0].image, [[1, 1, 9, 9]], [index == 0]) for index in range(20)])
    assert set(next(iter(bgmix.Loader(scans, weights=np.arange(20) // 18))).indices) == {18, 19}
    balanced = bgmix.Loader(scans, balanced=True, batch_size=20)
    assert 0.4 < np.mean([next(iter(balanced)).indices.count(0) / 20 for _ in range(20)]) < 0.6


def test_a_disk_cache_changes_no_batch(tmp_path):
    bgmix.augment(BAGS, bgmix.Sequence([]), tmp_path / "bags")
    chosen = bgmix.Dataset(tmp_path / "bags").select(range(5))
    expected = next(iter(bgmix.Loader(chosen))).images
    for _ in range(2):
        assert np.array_equal(next(iter(bgmix.Loader(chosen, cache_dir=tmp_path / "cache"))).images, expected)
    assert sum(path.is_file() for path in (tmp_path / "cache").rglob("*")) >= 5


def test_masks_at_a_stride_cover_what_the_full_ones_do():
    bags = bgmix.SyntheticBags(4, (320, 240))
    full, half = (np.concatenate(next(iter(bgmix.Loader(bags, masks=True, mask_stride=n))).masks) for n in (1, 2))
    covered = full.reshape(-1, 120, 2, 160, 2).mean((2, 4))
    assert half[covered == 1].all() and not half[covered == 0].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1, np.nan]}, "weights: nan, at index 1"),
        ({"weights": [1e60, 1]}, "weights: 1e.60, at index 0"),
        ({"transform_from": {-1: "paper"}}, "transform_from: -1"),
        ({"cache_dir_bytes": 5}, "no cache_dir"),
    ],
)
def test_bad_sampling_and_cache_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        bgmix.Loader(bgmix.SyntheticBags(2), **options)
