"""A source that is written in Python."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import bgmix

BAGS = bgmix.SyntheticBags(8, (80, 60))
PIPELINE = bgmix.Sequence([bgmix.CopyPaste(), bgmix.QuarterTurn()])


class Tuples:
    classes = BAGS.classes

    def __len__(self):
        return len(BAGS)

    def __getitem__(self, index):
        return BAGS[index][:4]


class Dicts(bgmix.Source):
    def __init__(self):
        self.classes = BAGS.classes

    def __len__(self):
        return len(BAGS)

    def __getitem__(self, index):
        return dict(zip(["image", "boxes", "labels", "masks"], BAGS[index], strict=False))


@pytest.mark.parametrize("source", [Tuples(), Dicts(), bgmix.LazySamples(Tuples(), thread_safe=True)])
def test_it_gives_the_batches_of_the_same_samples_in_memory(source):
    expected = next(iter(bgmix.Loader(bgmix.Samples(Tuples(), BAGS.classes), PIPELINE, masks=True)))
    loader = pickle.loads(pickle.dumps(bgmix.Loader(source, PIPELINE, masks=True, threads=3)))
    batch = next(iter(loader))
    assert loader.classes == BAGS.classes and batch.plans == expected.plans
    assert np.array_equal(batch.images, expected.images)
    assert np.array_equal(np.concatenate(batch.masks), np.concatenate(expected.masks))


def test_its_exception_names_the_sample_and_later_batches_still_come():
    class Broken(Tuples):
        def __getitem__(self, index):
            return {}["scan"] if index == 1 else super().__getitem__(index)

    batches = iter(bgmix.Loader(Broken(), batch_size=2, shuffle=False))
    with pytest.raises(RuntimeError, match="sample 1.*KeyError") as raised:
        next(batches)
    assert isinstance(raised.value.__cause__, KeyError) and next(batches).indices == [2, 3]
    with pytest.raises(RuntimeError, match="sample 0.*must be .image, boxes, labels."):
        next(iter(bgmix.Loader(["a.png"])))
    with pytest.raises(TypeError, match="must be a bgmix.Dataset"):
        bgmix.Loader("path/to/dataset")


def test_python_exits_while_the_threads_are_in_it():
    script = """
import time, numpy as np, bgmix
class Slow:
    def __len__(self): return 1000
    def __getitem__(self, index): return time.sleep(0.01) or np.zeros((9, 9), np.uint8)
next(iter(bgmix.Loader(Slow(), batch_size=2)))
held = iter(bgmix.Loader(Slow(), batch_size=2))
next(held)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_label_beyond_the_classes_is_refused(bag):
    samples = [(bag.image, [[1, 1, 9, 9]], [2])]
    with pytest.raises(ValueError, match="label 2 is not an index"):
        bgmix.Samples(samples, ["a", "b"])
    with pytest.raises(RuntimeError, match="label 2 is not an index"):
        next(iter(bgmix.Loader(bgmix.LazySamples(samples, ["a", "b"]))))
