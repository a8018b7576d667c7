"""The loader and the transforms in PyTorch, Lightning and Accelerate."""

import json
import pickle
import sys

import numpy as np
import pytest
import torch

import bgmix

BAGS = bgmix.SyntheticBags(12, (64, 48))


class Plans(torch.utils.data.Dataset):
    def __init__(self):
        self.transform = bgmix.ColorPatchMixup()

    def __len__(self):
        return 4

    def __getitem__(self, _):
        return self.transform.apply(np.zeros((50, 50), np.uint8)).to_json()


@pytest.mark.parametrize(("context", "persistent"), [(None, False), ("fork", False), ("spawn", True)])
def test_workers_and_epochs_differ_and_seeding_repeats_them(context, persistent):
    def two_epochs():
        torch.manual_seed(0)
        workers = {"num_workers": 2, "multiprocessing_context": context, "persistent_workers": persistent}
        loader = torch.utils.data.DataLoader(Plans(), None, **(workers if context else {}))
        return [*loader, *loader]

    plans = two_epochs()
    assert len(set(plans)) == 8 and plans == two_epochs()


def new_loader(**options):
    return bgmix.Loader(BAGS, bgmix.ColorPatchMixup(), batch_size=3, size=64, seed=5, **options)


def summary(batch):
    return [batch.indices, [plan.to_json() for plan in batch.plans]]


def expected(epochs, **options):
    return [summary(batch) for epoch in range(epochs) for batch in new_loader(**options).epoch(epoch)]


def test_a_pickled_loader_and_a_loaded_state_go_on_where_it_was():
    loader = new_loader(bank=bgmix.SyntheticBags(2))
    list(loader)
    assert [summary(batch) for batch in pickle.loads(pickle.dumps(loader))] == expected(2)[4:]
    next(iter(loader))
    resumed = new_loader()
    resumed.load_state_dict(loader.state_dict())
    assert [summary(batch) for _ in range(2) for batch in resumed] == expected(3)[5:]


def fit_in_lightning(loader, checkpoint=None, **options):
    """Return the trainer, and the batches that it trained on."""
    import lightning

    class Recorder(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(()))
            self.seen = []

        def training_step(self, batch, _):
            assert isinstance(batch.boxes[0], torch.Tensor) and len(batch.kept) == len(batch.images)
            self.seen.append(summary(batch))
            return (batch.images * self.weight).mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    checkpoints = "callbacks" in options
    trainer = lightning.Trainer(accelerator="cpu", enable_checkpointing=checkpoints, **quiet, **options)
    model = Recorder()
    trainer.fit(model, loader, ckpt_path=checkpoint)
    return trainer, model.seen


def test_lightning_resumes_at_the_end_of_an_epoch_and_in_the_middle(tmp_path):
    from lightning.pytorch.callbacks import ModelCheckpoint

    by_epoch = ModelCheckpoint(tmp_path, "{epoch}", save_top_k=-1)
    by_step = ModelCheckpoint(tmp_path, "{step}", save_top_k=-1, every_n_train_steps=2)
    assert fit_in_lightning(new_loader(), max_epochs=2, callbacks=[by_epoch, by_step])[1] == expected(2)
    for name, done in ("epoch=1", 8), ("step=6", 6), ("step=8", 8):
        assert fit_in_lightning(new_loader(), tmp_path / f"{name}.ckpt", max_epochs=3)[1] == expected(3)[done:], name


def one_rank(rank, loader, folder):
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    (folder / f"{rank}.json").write_text(json.dumps([summary(batch) for _ in range(2) for batch in loader]))
    assert len(new_loader(world_size=1)) == 4
    assert next(iter(new_loader(world_size=2))).indices == next(loader.epoch(0)).indices
    torch.distributed.destroy_process_group()


def test_a_loader_finds_a_process_group_that_starts_after_it(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    torch.multiprocessing.start_processes(one_rank, (new_loader(), tmp_path), nprocs=2, start_method="fork")
    for rank in range(2):
        assert json.loads((tmp_path / f"{rank}.json").read_text()) == expected(2, rank=rank, world_size=2)


def test_accelerate_saves_and_restores_the_loaders_place(tmp_path):
    from accelerate import Accelerator

    def prepare():
        accelerator = Accelerator(cpu=True)
        loader = accelerator.prepare(new_loader())
        accelerator.register_for_checkpointing(loader)
        return accelerator, loader

    accelerator, loader = prepare()
    list(loader)
    next(iter(loader))
    accelerator.save_state(tmp_path)
    accelerator, loader = prepare()
    accelerator.load_state(tmp_path)
    assert [summary(batch) for batch in loader] == expected(2)[5:]
