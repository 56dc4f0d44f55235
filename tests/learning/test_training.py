import os
import signal

import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from torch import nn

from chessworth.compute.errors import ChessworthError
from chessworth.learning import hardware
from chessworth.learning.data import RowData, Rows
from chessworth.learning.module import Regressor
from chessworth.learning.nets import predict
from chessworth.learning.settings import Hardware, Training
from chessworth.learning.training import fit
from chessworth.learning.workers import map_trainings

SLOPES = np.array([1.0, -2.0, 0.5])
QUICK = Training(learning_rate=0.1, batch_size=32, max_epochs=12, patience=12, schedule="cosine")
CPU = Hardware()


def line(dropout=0.0):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(3, 1), nn.Dropout(dropout), nn.Flatten(0))


def rows(seed, sign=1, count=250):
    inputs = np.random.default_rng(seed).normal(size=(count, 3)).astype(np.float32)
    return Rows((inputs,), (sign * inputs @ SLOPES).astype(np.float32))


def train(nets, settings=QUICK, machine=CPU, train=None, validation=None, seed=0, **options):
    data = RowData.of(
        train=rows(0) if train is None else train,
        validation=rows(1) if validation is None else validation,
        batch_size=settings.batch_size,
        seed=seed,
    )
    return fit(Regressor(nets), data, settings, machine, seed=seed, **options)


class Spy(pl.Callback):
    """Notes each epoch, and may send this process a signal at the start of one."""

    def __init__(self, stop_at=None, stop_with=signal.SIGINT):
        self.epochs, self.stop_at, self.stop_with = [], stop_at, stop_with

    def on_train_epoch_start(self, trainer, module):
        self.epochs.append(trainer.current_epoch)
        if trainer.current_epoch == self.stop_at:
            signal.raise_signal(self.stop_with)


@pytest.mark.parametrize(
    "machine",
    [
        Hardware(),
        Hardware(precision="64-true"),
        Hardware(precision="bf16-mixed"),
        pytest.param(Hardware(devices=2, strategy="ddp"), marks=pytest.mark.slow),
    ],
    ids=["plain", "double", "mixed", "two devices"],
)
def test_an_ensemble_finds_its_slopes_on_any_hardware(machine):
    nets, held = [line(), line()], [rows(2, -1, 40), rows(1)]
    result = train(nets, QUICK, machine, [rows(3, -1, 225), rows(0)], held)
    assert nets[0][0].weight.dtype == torch.float32
    assert nets[0][0].weight[0].tolist() == pytest.approx(-SLOPES, abs=0.1)
    assert nets[1][0].weight[0].tolist() == pytest.approx(SLOPES, abs=0.1)
    assert list(result.curves) == list(range(12))


def test_training_is_a_plain_adamw_loop_and_logs_its_errors():
    ours, plain, data = line(), line(), rows(0)
    settings = Training(learning_rate=0.01, weight_decay=0.5, batch_size=32, max_epochs=1)
    result = train([ours], settings)
    optimiser, squares = torch.optim.AdamW(plain.parameters(), 0.01, weight_decay=0.5), 0
    for batch in torch.tensor(np.random.default_rng([0, 0]).permutation(250)).split(32):
        inputs, targets = (torch.tensor(array)[batch] for array in (*data.inputs, data.targets))
        loss = nn.functional.mse_loss(plain(inputs), targets)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        squares += loss.item() * len(batch)
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())
    val_mse = np.mean((predict(plain, rows(1).inputs) - rows(1).targets) ** 2)
    assert result.curves == {0: pytest.approx({"train_mse": squares / 250, "val_mse": val_mse})}


def test_training_stops_early_keeps_the_best_epoch_and_warns_if_that_is_poor(capsys):
    net, opposite = line(), rows(1, sign=-1)
    settings = Training(learning_rate=0.1, batch_size=32, patience=2)
    result = train([net], settings, validation=opposite)
    assert list(result.curves) == [0, 1, 2]
    kept = np.mean((predict(net, opposite.inputs) - opposite.targets) ** 2)
    assert kept == pytest.approx(result.curves[0]["val_mse"]) == pytest.approx(result.val_mse)
    assert "worse than a constant" in capsys.readouterr().err
    train([line()], settings.model_copy(update={"max_epochs": 2}))
    assert capsys.readouterr().err == ""


def test_a_member_trains_as_it_would_alone_and_keeps_its_own_best_epoch():
    first, alone, members = line(), line(), [line(), line()]
    settings = Training(learning_rate=0.01, batch_size=32, max_epochs=4, patience=4)
    train([first], settings.model_copy(update={"max_epochs": 1}), train=rows(2, count=70))
    train([alone], settings)
    train(members, settings, CPU, [rows(2, count=70), rows(0)], [rows(3, -1), rows(1)])
    assert torch.equal(members[0][0].weight, first[0].weight)
    assert torch.equal(members[1][0].weight, alone[0].weight)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("EMAWeightAveraging", {"decay": 0.97}),
        ("StochasticWeightAveraging", {"swa_lrs": 0.1, "swa_epoch_start": 1}),
    ],
)
def test_averaged_weights_are_the_ones_measured_and_kept(name, arguments):
    plain = {"learning_rate": 0.05, "batch_size": 32, "max_epochs": 4, "patience": 1}
    callback = {"class_path": f"pytorch_lightning.callbacks.{name}", "init_args": arguments}
    net = line()
    result = train([net], Training.checked(plain | {"callbacks": [callback]}))
    kept = np.mean((predict(net, rows(1).inputs) - rows(1).targets) ** 2)
    assert result.val_mse == pytest.approx(kept, rel=1e-5)
    # On the way down a slope, an average lags far behind the last step.
    assert kept > 2 * train([line()], Training.checked(plain)).val_mse


def test_stock_callbacks_see_metrics_steps_and_the_optimiser(tmp_path):
    stock = [
        ("ModelCheckpoint", {"monitor": "val_mse"}),
        ("EarlyStopping", {"monitor": "val_mse", "patience": 1, "min_delta": 99}),
        ("LearningRateMonitor", {}),
    ]
    callbacks = [
        {"class_path": f"pytorch_lightning.callbacks.{name}", "init_args": arguments}
        for name, arguments in stock
    ]
    settings = Training.checked(QUICK.model_dump() | {"callbacks": callbacks})
    result = train([line()], settings, outputs=tmp_path, checkpoints=tmp_path / "own")
    assert list(result.curves) == [0, 1]
    saved = torch.load(*tmp_path.rglob("epoch=*.ckpt"), weights_only=True)
    assert saved["global_step"] == saved["optimizer_states"][0]["state"][0]["step"] == 2 * 8


@pytest.mark.parametrize("stop_with", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, stop_with):
    settings = QUICK.model_copy(update={"max_epochs": 5})
    whole, resumed, again, spy = line(0.3), line(0.3), line(0.3), Spy()
    expected, handler = (
        train([whole], settings),
        signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        with pytest.raises(KeyboardInterrupt):
            train([line(0.3)], settings, checkpoints=tmp_path, callbacks=[Spy(2, stop_with)])
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, handler)
    for net in (resumed, again):
        assert train([net], settings, checkpoints=tmp_path, callbacks=[spy]) == expected
        assert torch.equal(net[0].weight, whole[0].weight)
    assert spy.epochs == [2, 3, 4]


@pytest.mark.parametrize("patience", [1, 9], ids=["stopped early", "ran to the end"])
def test_a_training_killed_after_its_last_checkpoint_trains_no_further(tmp_path, patience):
    settings, spy = Training(batch_size=32, patience=patience, max_epochs=3), Spy()
    options = {"validation": rows(1, sign=-1), "checkpoints": tmp_path}
    expected = train([line()], settings, **options)
    (tmp_path / "finished.pt").unlink()
    assert train([line()], settings, callbacks=[spy], **options) == expected
    assert spy.epochs == []


def test_a_damaged_checkpoint_means_a_fresh_start(tmp_path, capsys):
    (tmp_path / "last.ckpt").write_bytes(b"PK\x03\x04 cut short")
    assert len(train([line()], Training(max_epochs=2), checkpoints=tmp_path).curves) == 2
    assert "Cannot resume" in capsys.readouterr().err


def test_training_works_in_any_task_of_a_slurm_job(tmp_path, monkeypatch):
    job = {"NTASKS": "8", "PROCID": "3", "LOCALID": "3", "JOB_ID": "1", "JOB_NAME": "study"}
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    monkeypatch.setattr(pl.utilities.rank_zero_only, "rank", 3)  # as Lightning's import sets it
    train([line()], Training(max_epochs=1), logger=pl.loggers.CSVLogger(tmp_path, "", ""))
    assert "val_mse" in (tmp_path / "metrics.csv").read_text()


@pytest.mark.parametrize(
    ("validation", "message"),
    [(rows(1, count=0), "Add more games"), (rows(1, sign=np.nan), "diverged")],
)
def test_what_cannot_be_trained_is_named(validation, message):
    with pytest.raises(ChessworthError, match=message):
        train([line()], validation=validation)


def test_hardware_is_checked_before_any_work():
    hardware.check(Hardware(devices=2, strategy="ddp"))
    for strategy in ("dpp", "ddp_"):
        with pytest.raises(ChessworthError, match=f"hardware.strategy is '{strategy}'"):
            hardware.check(Hardware(strategy=strategy))
    if not torch.cuda.is_available():
        with pytest.raises(ChessworthError, match=r"Change `hardware`.*cuda"):
            hardware.check(Hardware(accelerator="cuda"))


forks = pytest.mark.skipif(os.uname().sysname != "Linux", reason="workers are forked on Linux only")


@forks
def test_results_do_not_depend_on_the_number_of_workers():
    def task(seed):
        return train([line()], Training(batch_size=32, max_epochs=2), seed=seed).val_mse

    one, two = (set(map_trainings(task, range(3), workers)) for workers in (1, 2))
    assert one == two
    assert len(one) == 3


@forks
def test_a_worker_that_dies_is_reported():
    with pytest.raises(ChessworthError, match="process died"):
        list(map_trainings(os._exit, [1, 1], 2))
