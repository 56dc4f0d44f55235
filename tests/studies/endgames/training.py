"""Train an arm as its stage does, with no project round it."""

from chessworth.learning.settings import Hardware
from chessworth.studies.endgames.settings import Classify, TrainEndgames
from chessworth.studies.endgames.task import EndgameTask

WALKS = Classify(walks=4, max_plies=40)


def task_of(arm):
    task = EndgameTask("mine", TrainEndgames(arms={"mine": arm}))
    task.walks = WALKS
    return task


def train(frame, arm, seed=0):
    """The saved model and the fit."""
    task = task_of(arm)
    return task.train(task.rows_of(frame), seed, Hardware())


def predicted(model, frame, split="test"):
    return EndgameTask.predictions(model, frame.filter(split=split)).predicted
