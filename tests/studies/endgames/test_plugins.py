"""A researcher's own nets, routers and callbacks, and the pages that explain them."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import chess
import numpy as np
import polars as pl
import pytest
from pytorch_lightning import Trainer
from ruamel.yaml import YAML

import chessworth
from chessworth.board.notation import from_boards
from chessworth.board.position import from_frame
from chessworth.compute.errors import ChessworthError
from chessworth.compute.frames import write_parquet
from chessworth.evaluators.rules import final_scores
from chessworth.lab.arms import check_arm
from chessworth.lab.checkpoints import checkpoint_folder
from chessworth.lab.models import load_evaluator
from chessworth.learning.batch import Batch
from chessworth.learning.nets import predict
from chessworth.studies.endgames.settings import Arm, TrainEndgames
from chessworth.studies.endgames.task import EndgameTask
from tests.conftest import ROOT
from tests.lab.lab import Lab
from tests.lab.test_docs import blocks
from tests.studies.endgames.training import predicted, train
from tests.waiting import wait_for

PAGE = "docs/plugins.md"
ARMS = {
    name: arm
    for block in blocks(PAGE, "yaml")
    for name, arm in YAML(typ="safe").load(block)["train_endgames"]["arms"].items()
}
MINE = """
import torch
from torch import nn
from chessworth.studies.endgames.method.module import EndgameModule
from plugins.sizes import UNITS

class Encodes(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.LazyLinear(UNITS), nn.BatchNorm1d(UNITS), nn.LazyLinear(1))
    @staticmethod
    def encode(batch):
        return batch.planes.sum(axis=(2, 3)), batch.walk
    def forward(self, counts, walk):
        return self.layers(torch.cat([counts, walk[:, None]], 1))[:, 0].sigmoid()

class Hooks(EndgameModule):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(768, 1)
    def forward(self, planes):
        return self.layer(planes.flatten(1))[:, 0].sigmoid()
    def training_step(self, batch, batch_idx):
        inputs, targets = batch
        return nn.functional.binary_cross_entropy(self(*inputs), targets)

class Column(Encodes):
    def forward(self, *inputs):
        return super().forward(*inputs)[:, None]

class Squeezes(Encodes):
    def forward(self, *inputs):
        return super().forward(*inputs).squeeze()

class NoTuple(Encodes):
    encode = staticmethod(lambda batch: batch.planes)

class NoMean(Encodes):
    def loss(self, inputs, targets):
        return (self(*inputs) - targets) ** 2

class Slow(EndgameModule):
    def __init__(self):
        super().__init__(learning_rate=1e-9, schedule="cosine")

class Decays(EndgameModule):
    def __init__(self, weight_decay=0.25):
        super().__init__()
        self.save_hyperparameters()

def constant(batch):
    return 1
"""


def check(params):
    return {name: check_arm("endgames", params, name) for name in params.arms}


def add_the_pages_plugins(folder):
    for code in blocks(PAGE, "python"):
        (folder / code.splitlines()[0].removeprefix("# ")).write_text(code)


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "plugins", tmp_path / "plugins")
    add_the_pages_plugins(tmp_path)
    files = {"mine": MINE, "sizes": "UNITS = 4", "typo": "x = (", "fails": "\n1 / 0"}
    for name, code in files.items():
        (tmp_path / f"plugins/{name}.py").write_text(code)
    (tmp_path / "params.yaml").touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_planes_are_from_the_movers_side(random_boards):
    boards = random_boards[::97]
    for board, planes in zip(boards, Batch(from_boards(boards)).planes, strict=True):
        seen = board if board.turn else board.mirror()
        assert {tuple(index) for index in np.argwhere(planes).tolist()} == {
            (6 * (not p.color) + p.piece_type - 1, chess.square_rank(s), chess.square_file(s))
            for s, p in seen.piece_map().items()
        }


@pytest.mark.parametrize(
    "params",
    [*ARMS.values(), {"net": "plugins/mine.py:Encodes"}, {"net": "plugins/mine.py:Hooks"}],
    ids=lambda params: params["net"],
)
def test_a_plugin_learns_and_its_saved_model_predicts_the_same(project, classified, params):
    arm = Arm.checked({"max_epochs": 3, "batch_size": 64, "learning_rate": 0.02} | params)
    check(TrainEndgames(arms={"mine": arm}))
    model, fit = train(classified, arm)
    assert fit.curves[2]["val_mse"] != fit.curves[0]["val_mse"]
    test = classified.filter(np.isnan(final_scores(from_frame(classified))), split="test")
    movers = predicted(model, test)
    assert np.corrcoef(movers, test["score"])[0, 1] > 0.1

    model.save(project / "model")
    scores = load_evaluator(project / "model").evaluate(from_frame(test)).score
    assert scores == pytest.approx(np.where(test["white_to_move"], movers, 1 - movers), abs=1e-5)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"net": "plugins/cn.py:Cnn"}, "no plug-in plugins/cn.py.*has cnn.py"),
        ({"net": "plugins/cnn.py:CNN"}, "has no CNN. It defines Cnn"),
        ({"net": "plugins/cnn.py"}, "plugins/FILE.py:NAME"),
        ({"net": "plugins/../cnn.py:Cnn"}, "plugins/FILE.py:NAME"),
        ({"net": "plugins/typo.py:Net"}, "SyntaxError.*line 1"),
        ({"net": "plugins/fails.py:Net"}, r"fails.py, line 2\). ZeroDivisionError"),
        ({"net": "plugins/pawns.py:pawns"}, "not a subclass of torch.nn.Module"),
        ({"net": "plugins/cnn.py:Cnn", "options": {"chanels": 2}}, "argument 'chanels'"),
        ({"net": "plugins/cnn.py:Cnn", "widen": 2}, "for built-in nets"),
        ({"options": {"channels": 2}}, "plain cannot be made"),
        ({"net": "plugins/mine.py:Column"}, r"gave shape \(7, 1\)"),
        ({"net": "plugins/mine.py:Squeezes"}, r"n = 1 it gave shape \(\)"),
        ({"net": "plugins/mine.py:NoTuple"}, "must give a tuple"),
        ({"net": "plugins/mine.py:NoMean"}, "must be a scalar"),
        ({"net": "plugins/mine.py:Hooks", "router": "degree"}, "cannot have a router"),
        ({"router": "plugins/mine.py:constant"}, "one finite number for each"),
        ({"callbacks": [{"class_path": "pathlib.Path"}]}, "not a subclass"),
        ({"callbacks": [{"class_path": "pytorch_lightning.callbacks.Timr"}]}, "Timr"),
        ({"callbacks": [{"class_path": "pytorch_lightning.callbacks.EarlyStopping"}]}, "monitor"),
    ],
)
def test_a_mistake_is_named_before_training(project, params, message):
    with pytest.raises(ChessworthError, match=f"arms.mine.*{message}"):
        check(TrainEndgames.checked({"arms": {"mine": params}}))


def test_an_edit_changes_the_digests_of_only_the_arms_that_use_the_file(project):
    settings = TrainEndgames.checked({"arms": {"a": {"net": "plugins/mine.py:Encodes"}, **ARMS}})
    before = check(settings)
    (project / "plugins/sizes.py").write_text("UNITS = 5")
    assert [path for path, text in check(settings).items() if text != before[path]] == ["a"]


def test_a_folder_that_an_option_names_counts_as_the_arms_input(project):
    (project / "tables").mkdir()
    arm = Arm(net="graph", options={"tables": "tables"})
    before = arm.fingerprint()
    (project / "tables/KQvK.rtbw").write_bytes(b"table")
    assert arm.fingerprint() != before


def test_a_modules_own_optimiser_holds_unless_its_arm_says_otherwise(project, classified, capsys):
    arms = {
        "slow": {"net": "plugins/mine.py:Slow"},
        "told": {"net": "plugins/mine.py:Slow", "learning_rate": 0.5},
        "decays": {"net": "plugins/mine.py:Decays"},
    }
    shared = {"learning_rate": 0.02, "weight_decay": 0.1, "schedule": "constant", "max_epochs": 2}
    params = TrainEndgames.checked({"shared": shared, "arms": arms})
    used = [EndgameTask(name, params).settings for name in arms]
    assert [(arm.learning_rate, arm.weight_decay, arm.schedule) for arm in used] == [
        (1e-9, 0.1, "cosine"),
        (0.5, 0.1, "cosine"),
        (0.02, 0.25, "constant"),
    ]
    assert "0.5, replaces 1e-09" in capsys.readouterr().err
    curves = train(classified, used[0])[1].curves
    assert curves[1]["val_mse"] == pytest.approx(curves[0]["val_mse"], rel=1e-5)


def test_a_saved_model_runs_only_the_projects_unchanged_plugin(project, classified):
    arm, plugin = Arm(net="plugins/cnn.py:Cnn", max_epochs=1), project / "plugins/cnn.py"
    folder = project / "model"
    train(classified, arm)[0].save(folder)
    assert {path.name for path in folder.iterdir()} == {"model.json", "weights.npz"}
    code = plugin.read_text()
    plugin.write_text(f"# A comment.\n{code}".replace("An example", "A"))
    load_evaluator(folder)
    plugin.write_text(code.replace("draw / 2", "draw / 3"))
    with pytest.raises(ChessworthError, match=r"plugins/cnn\.py has changed"):
        load_evaluator(folder)
    plugin.unlink()
    (folder / "plugins").mkdir()
    (folder / "plugins/cnn.py").write_text(code)
    with pytest.raises(ChessworthError, match=r"plugins/cnn\.py, which is missing"):
        load_evaluator(folder)
    header = folder / "model.json"
    header.write_text(header.read_text().replace("plugins/cnn", "model/plugins/cnn"))
    with pytest.raises(ChessworthError, match="damaged"):
        load_evaluator(folder)


def test_checkpoints_are_found_again_and_outlive_another_trainings_success(project):
    def left(identity):
        with pytest.raises(KeyboardInterrupt), checkpoint_folder("arm", identity) as folder:
            raise KeyboardInterrupt
        return folder

    interrupted = left({"patience": 1})
    assert left({"patience": 1}) == interrupted
    with checkpoint_folder("arm", {"patience": 2}) as running:
        with checkpoint_folder("arm", {"patience": 2}) as twin:
            assert len({twin, running, interrupted}) == 3
        assert running.exists()
    assert list(running.parent.iterdir()) == [interrupted]


def test_a_dataset_has_fens_and_scores_for_both_sides(project, classified, monkeypatch):
    write_parquet(project / "data/classified/endgames.parquet", classified)
    monkeypatch.chdir(project / "plugins")
    test = chessworth.load_dataset("endgames", "test")
    assert test.height == classified.filter(split="test").height
    lone_king = chessworth.load_dataset("endgames").filter(
        pl.col("mover_score") != 0.5, material="KQvK"
    )
    assert set(lone_king["white_to_move"]) == {True, False}
    for row in lone_king.iter_rows(named=True):
        board = chess.Board(row["fen"])
        assert row["white_score"] == bool(board.pieces(chess.QUEEN, chess.WHITE))
        assert row["mover_score"] == bool(board.pieces(chess.QUEEN, board.turn))
        assert row["degree"] == board.legal_moves.count()
    documented = re.findall(r"`(\w+)`", (ROOT / "docs/notebook.md").read_text())
    assert {*test.columns, *classified.columns} <= set(documented)
    for arguments, message in (
        (["pawns"], "endgames, squares"),
        (["endgames", "val"], "validation"),
    ):
        with pytest.raises(ChessworthError, match=message):
            chessworth.load_dataset(*arguments)


STAGE = ("python", "-m", "chessworth.stage", "train_endgames", "a")


def lab_with(project, classified, arm, workers):
    write_parquet(project / "data/classified/endgames.parquet", classified)
    params = {"hardware": {}, "classify": {}, "train_endgames": {"arms": {"a": arm}}}
    (project / "params.yaml").write_text(json.dumps(params))
    lab = Lab(project)
    lab.environment["CHESSWORTH_WORKERS"] = str(workers)
    return lab


KILL = """
import os, pathlib, pytorch_lightning as pl

class Kill(pl.Callback):
    def on_train_epoch_start(self, trainer, module):
        with open("epochs", "a") as log:
            print(trainer.current_epoch, file=log)
        if len(pathlib.Path("epochs").read_text().split()) == 7:
            os.kill(os.getpid(), 9)
"""


@pytest.mark.slow
def test_a_killed_stage_resumes_and_ends_with_the_same_weights(project, classified):
    (project / "plugins/kill.py").write_text(KILL)
    arm = {"router": "degree", "seeds": 2, "max_epochs": 4, "patience": 4, "small": False}
    arm["callbacks"] = [{"class_path": "plugins/kill.py:Kill"}]
    lab = lab_with(project, classified, arm, workers=1)
    lab.run(*STAGE, status=-signal.SIGKILL)
    lab.run(*STAGE)
    assert (project / "epochs").read_text().split() == list("0123" + "012" + "23")

    runs = {(run.info.run_name, run.info.status): run for run in lab.runs("endgames")}
    assert {name for name, status in runs if status == "KILLED"} == {"a", "a, seed 1"}
    seed = runs["a", "FINISHED"].data.params["seed"]
    for name in ("a", "a, seed 0", "a, seed 1"):
        curve = lab.mlflow().get_metric_history(runs[name, "FINISHED"].info.run_id, "val_mse")
        assert [point.step for point in curve] == [0, 1, 2, 3, 4]  # the last is the saved model's
    settings = Arm.checked(arm | {"callbacks": []})
    whole, _ = train(classified, settings, int(seed))
    with np.load(project / "models/endgames/a/weights.npz") as saved:
        assert all((saved[key] == array).all() for key, array in whole.weights.items())
    assert not list(project.glob(".chessworth/checkpoints/*/*"))
    with pytest.raises(ChessworthError, match="holds no model"):
        load_evaluator(project / "models/endgames/a_small")


AFTERWARDS = """
import json, mlflow, os
columns = chessworth.load_dataset("squares").columns
mlflow.set_tracking_uri(f"sqlite:///{os.getcwd()}/.chessworth/mlflow.db")
os.chdir("..")  # a registered model needs no plugins/ folder
cnn = mlflow.pyfunc.load_model("models:/endgames-cnn/2").predict(test["fen"].to_list())
error = ((cnn["score"] - test["white_score"].to_numpy()) ** 2).mean()
print(json.dumps([float(mse), float(error), columns]))
"""


@pytest.mark.slow
@pytest.mark.xdist_group("repro")
def test_the_pages_work_in_a_project(lab):
    add_the_pages_plugins(lab.folder)
    lab.change({"train_endgames": {"arms": ARMS}})
    stages = {f"train_endgames@{arm}" for arm in ARMS}
    assert set(lab.repro()) == {*stages, "endgames", "register", "report"}
    for line in blocks(PAGE, "sh")[0].splitlines()[1:]:
        lab.run(*shlex.split(line))
    plugin = lab.folder / "plugins/cnn.py"
    plugin.write_text(plugin.read_text().replace("ReLU", "GELU"))
    assert set(lab.repro()) == {"train_endgames@cnn", "endgames", "register", "report"}

    printed = lab.run(
        "python", "-c", "\n".join([*blocks("docs/notebook.md", "python"), AFTERWARDS])
    )
    mse, registered, columns = json.loads(printed.splitlines()[-1])
    arms = json.loads(lab.metrics()["endgames.json"])["arms"]
    assert [mse, registered] == pytest.approx([arms["single"]["mse"], arms["cnn"]["mse"]], abs=1e-4)
    assert all(f"`{name}`" in (ROOT / "docs/notebook.md").read_text() for name in columns)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("net", "router"), [({"net": "plugins/cnn.py:Cnn"}, None), ({"members": 3}, "degree")]
)
def test_the_module_and_its_data_work_in_a_users_own_trainer(project, classified, net, router):
    write_parquet(project / "data/classified/endgames.parquet", classified)
    module = chessworth.EndgameModule(**net, schedule="cosine")
    data = chessworth.EndgameData(router=router)
    trainer = Trainer(max_epochs=2, accelerator="cpu", enable_progress_bar=False, logger=False)
    trainer.fit(module, data)
    assert trainer.global_step == 2 * len(data.train_dataloader())
    assert {"train_mse", "val_mse"} <= set(trainer.callback_metrics)

    copy = chessworth.EndgameModule.load_from_checkpoint(
        trainer.checkpoint_callback.best_model_path
    )
    errors = [
        predict(member, rows.inputs) - rows.targets
        for member, rows in zip(copy.members, data.rows("test"), strict=True)
    ]
    (scores,) = trainer.test(module, data, verbose=False)
    assert scores["test_mse"] == pytest.approx(np.mean(np.concatenate(errors) ** 2), 1e-4)


WAIT = """
import pathlib, time, pytorch_lightning as pl

class Wait(pl.Callback):
    def on_train_epoch_start(self, trainer, module):
        if trainer.current_epoch == 1:
            pathlib.Path(f"waiting-{trainer.datamodule.seed}").touch()
            time.sleep(200)
"""


@pytest.mark.slow
def test_curves_are_live_and_ctrl_c_ends_every_run_and_leaves_checkpoints(project, classified):
    (project / "plugins/wait.py").write_text(WAIT)
    arm = {"seeds": 2, "callbacks": [{"class_path": "plugins/wait.py:Wait"}]}
    lab = lab_with(project, classified, arm, workers=2)
    stage = lab.start(
        *STAGE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_for(lambda: len(list(project.glob("waiting-*"))) == 2)
        live = [run for run in lab.runs("endgames") if "val_mse" in run.data.metrics]
        assert [run.info.status for run in live] == ["RUNNING"] * 2
    finally:
        os.killpg(stage.pid, signal.SIGINT)
        errors = stage.communicate(timeout=60)[1]
    assert (stage.returncode, errors.splitlines()[-1]) == (130, "Interrupted.")
    assert [run.info.status for run in lab.runs("endgames")] == ["KILLED"] * 3
    assert len(list(project.glob(".chessworth/checkpoints/**/last.ckpt"))) == 2
