import dataclasses
import shutil

import chess
import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from torch import nn

from chessworth import ChessworthError, ContextData, ContextModule, load_dataset, worth
from chessworth.board.notation import from_boards, from_fens
from chessworth.board.position import material_counts
from chessworth.labelled.shards import ROW, SPLITS, Shards, write_shards
from chessworth.learning.batch import Batch
from chessworth.learning.nets import encoded, predict, weights_of
from chessworth.learning.settings import Hardware
from chessworth.search.analysis import static_pawns
from chessworth.studies.context.dataset import for_mover, held_out, squashed
from chessworth.studies.context.saved import from_saved, static_net
from chessworth.studies.context.settings import Context, TrainContext
from chessworth.studies.context.standings import judge_arms
from chessworth.studies.context.task import ContextTask
from chessworth.studies.context.weights import to_nnue
from tests.conftest import ROOT
from tests.search.test_nnue import eventful_game

QUICK = {"max_epochs": 4, "batch_size": 128, "learning_rate": 0.02}
ARMS = {
    "table": {"net": "table"},
    "nnue": {"net": "nnue", "width": 8},
    "buckets": {"net": "plugins/king_buckets.py:KingBuckets", "options": {"width": 4}},
}


def rows_of(positions, pawns):
    rows = np.zeros(len(positions), ROW)
    rows["position"], rows["pawns"], rows["game"] = positions, pawns, np.arange(len(rows))
    rows["result"] = np.nan
    return rows


def write_project(folder, rows, **options):
    shards = folder / "data" / "positions"
    shards.mkdir(parents=True)
    held = len(rows) // 10
    write_shards(shards, zip(SPLITS, np.split(rows, [-2 * held, -held]), strict=True), **options)
    return folder


@pytest.fixture(scope="module")
def project(random_boards, tmp_path_factory):
    """Its labels have context: a bishop is worth more beside another, and the move is worth 0.2."""
    positions = np.random.default_rng(0).permutation(from_boards(random_boards))
    counts = material_counts(positions).astype(float)
    pawns = 0.1 * (counts[:, 0] - counts[:, 6]) + (counts[:, 2] == 2) - 1.0 * (counts[:, 8] == 2)
    pawns += for_mover(np.full(len(pawns), 0.2), positions)
    folder = write_project(tmp_path_factory.mktemp("context"), rows_of(positions, pawns))
    (folder / "plugins").mkdir()
    shutil.copy(ROOT / "plugins" / "king_buckets.py", folder / "plugins")
    return folder


@pytest.fixture(scope="module")
def models(project):
    params = TrainContext.checked({"shared": QUICK, "arms": ARMS})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project)
        tasks = {name: ContextTask(name, params) for name in ARMS}
        tasks["buckets"].rehearse()
        return {name: task.train(task.load(), 0, Hardware()) for name, task in tasks.items()}


def quiet_trainer(**options):
    return pl.Trainer(
        accelerator="cpu",
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        **options,
    )


@pytest.mark.parametrize("net", ["table", "nnue"])
def test_the_module_agrees_with_the_search_in_games_with_every_special_move(net):
    boards, moves = [], set()
    for game in map(eventful_game, range(6)):
        board = game.root()
        for move in game.move_stack:
            moves |= {board.is_castling(move) * "castling", board.is_en_passant(move) * "passant"}
            moves.add(move.promotion)
            board.push(move)
            boards.append(board.copy(stack=False))
    assert moves >= {"castling", "passant", chess.QUEEN}

    torch.manual_seed(0)
    module = ContextModule(net, width=16)
    for weights in module.parameters():
        nn.init.normal_(weights, std=0.15)
    batch = Batch(from_boards(boards))
    pawns = predict(module, encoded(module, batch))
    assert predict(module, [batch.planes]) == pytest.approx(pawns, abs=1e-4)
    in_search = static_pawns(to_nnue(weights_of(module.nets[0]), net), batch.positions)
    assert for_mover(in_search, batch.positions) == pytest.approx(pawns, abs=0.04)


def test_weights_past_the_integers_range_are_clipped_alike_in_training_and_in_play():
    module = ContextModule(width=2)
    nn.init.uniform_(module.nets[0].features, -6, 6)
    positions = from_fens([f"8/8/8/{n}k{7 - n}/8/8/3PK3/8 w" for n in range(1, 7)])
    net = to_nnue(weights_of(module.nets[0]), "wide")
    expected = predict(module, encoded(module, Batch(positions)))
    assert net.evaluate(positions).pawns == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("arm", ARMS)
def test_a_saved_model_scores_what_training_logged(arm, models, project, monkeypatch):
    monkeypatch.chdir(project)
    model, fit = models[arm]
    rows = ContextTask.held_out("validation")
    assert ContextTask.predictions(model, rows).errors.mean() == pytest.approx(fit.val_mse, 1e-3)

    labels = load_dataset("context", "validation")
    pawns = static_net(model, arm).evaluate_unfinished(from_fens(labels["fen"])).pawns
    errors = squashed(pawns) - squashed(labels["pawns"].to_numpy())
    assert np.mean(errors**2) == pytest.approx(fit.val_mse, 1e-3)
    assert [*ContextTask.network(model).inputs] == ["planes"]


def test_the_net_learns_context_that_the_table_cannot_and_every_arm_plays(
    models, project, monkeypatch
):
    monkeypatch.chdir(project)
    nets = {name: static_net(model, name) for name, (model, _) in models.items()}
    parts = (held_out(Shards("data/positions"), split) for split in ("validation", "test"))
    settings = Context(games=4, table_games=2, depth=2, plugin_games=2, plugin_depth=1)
    table, nnue, plugin = judge_arms(nets, *parts, settings)
    assert table.change is None
    assert nnue.change.high < 0
    assert nnue.change.value == pytest.approx(nnue.mse.value - table.mse.value)
    assert [(each.match.games, each.match.depth) for each in (nnue, plugin)] == [(4, 2), (2, 1)]
    assert table.match.games == 2


def test_a_saved_model_settles_captures_and_serves_worth(models, project, monkeypatch):
    monkeypatch.chdir(project)
    model, _ = models["buckets"]
    hanging, taken = "4k3/p7/8/3q4/4P3/8/8/4K3 w", "4k3/p7/8/3P4/8/8/8/4K3 b"
    expected = static_net(model, "mine").evaluate(from_fens([taken])).pawns[0]
    settled = from_saved(model, "mine").evaluate(from_fens([hanging])).pawns[0]
    assert settled == pytest.approx(expected, abs=1e-3)

    model.save(project / "mine")
    assert worth(hanging, model="mine").pawns == pytest.approx(expected, abs=0.01)
    dataclasses.replace(model, study="endgames").save(project / "other")
    with pytest.raises(ChessworthError, match="study endgames"):
        worth(hanging, model="other")


def test_heatmaps_of_two_arms_share_their_scale(models, project, monkeypatch):
    monkeypatch.chdir(project)
    task = ContextTask("nnue", TrainContext.checked({"arms": ARMS}))
    table, nnue = (dict(task.figures(models[arm][0])) for arm in ("table", "nnue"))
    assert len(table) == 10
    for name, svg in table.items():
        assert svg != nnue[name]
        assert (
            svg[svg.index("shape-rendering") :] == nnue[name][nnue[name].index("shape-rendering") :]
        )


def test_a_users_trainer_runs_every_hook_of_a_module_and_its_net(project):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(torch.zeros(1))
            self.calls = set()

        @staticmethod
        def encode(batch):
            return (batch.degree.astype(float),)

        def prepare(self, train, held_out):
            self.calls.add(("prepare", len(train), len(held_out)))

        def forward(self, degree):
            return self.weight * degree

        def loss(self, inputs, targets):
            self.calls.add("loss")
            return (self(*inputs) - targets).abs().mean()

        def penalty(self):
            self.calls.add("penalty")
            return self.weight.square().sum()

    class Recording(ContextModule):
        targets = ()

        def on_train_batch_start(self, batch, batch_idx):
            self.targets += (batch[1],)

    module, data = Recording(Net()), ContextData(1000, project=project)
    trainer = quiet_trainer(max_epochs=2)
    trainer.fit(module, data)
    counts = {split: data.shards.count(split) for split in SPLITS}
    prepared = "prepare", counts["train"], counts["validation"] + counts["test"]
    assert module.nets[0].calls == {prepared, "loss", "penalty"}
    first, second = torch.cat(module.targets).chunk(2)
    assert len(first) == counts["train"]
    assert not first.equal(second)
    assert first.sort().values.equal(second.sort().values)
    assert trainer.test(module, data, verbose=False)[0]["test_mse"] > 0


def test_results_are_fitted_by_their_mean_and_not_by_the_commonest(tmp_path):
    results = np.tile([4, 4, -4], 200)
    positions = np.repeat(from_boards([chess.Board()]), len(results), axis=0)
    folder = write_project(tmp_path, rows_of(positions, results), result_share=1)
    module = ContextModule("table", learning_rate=0.1, weight_decay=0)
    quiet_trainer(max_epochs=4).fit(module, ContextData(30, project=folder))
    pawns = predict(module, encoded(module, Batch(positions[:1])))
    assert squashed(pawns)[0] == pytest.approx(squashed(results).mean(), abs=0.25)
