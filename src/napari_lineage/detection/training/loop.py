"""Train for a given time, and keep the weights that validate best."""

import copy
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from napari_lineage.detection.devices import best_device
from napari_lineage.detection.model import Model
from napari_lineage.detection.training.examples import Example
from napari_lineage.detection.training.recipes import recipe_for
from napari_lineage.detection.training.validation import Tally, forward, validate
from napari_lineage.monitor import Monitor

Draw = Callable[[int, np.random.Generator], Example]  # gives a random crop of that size


class Epoch(NamedTuple):
    steps: int
    seconds: float
    loss: float
    f1: float
    kept: Tally  # of the weights that the model now holds


@dataclass(frozen=True)
class Schedule:
    """
    Attributes
    ----------
    pace : the learning rate, as a share of that for a network that starts afresh.
    familiar : whether the network knows such frames, so that its normalisation stays as it is.
    brief : for a few minutes, in which smaller crops teach more.
    stop : ends the training early, after a last validation.
    """

    seconds: float
    epochs: int = 12
    pace: float = 1.0
    familiar: bool = False
    brief: bool = False
    stage: str = "Training"
    clock: Callable[[], float] = time.monotonic
    stop: threading.Event = field(default_factory=threading.Event)


def train(
    model: Model, draw: Draw, validation: Sequence[Example], schedule: Schedule, monitor: Monitor
) -> Iterator[Epoch]:
    """Yield after each epoch, when `model` holds the best weights so far."""
    rng, seconds = np.random.default_rng(0), schedule.seconds
    network = copy.deepcopy(model.network).to(best_device())
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    recipe = recipe_for(network)
    side, count = recipe.brief_crops if schedule.brief else recipe.crops
    optimisers = recipe.optimisers(network, schedule.pace)
    rates = [(group, group["lr"]) for each in optimisers for group in each.param_groups]
    began, spent, steps, best_f1 = 0.0, 0.0, 0, 0.0
    while not steps or (spent < seconds and not schedule.stop.is_set()):
        network.train(not schedule.familiar)
        losses: list[float] = []
        until = min(spent + seconds / schedule.epochs, seconds)
        while not losses or (spent < until and not schedule.stop.is_set()):
            monitor.step(schedule.stage if steps else "Warming up", spent, seconds)
            warm = min(max((steps + 1) / 40, 10 * spent / seconds), 1)
            for group, rate in rates:
                group["lr"] = rate * min(warm, max(1.5 * (1 - spent / seconds), 0.01))
            batch = [draw(side, rng) for _ in range(count)]
            loss = recipe.loss(forward(network, np.stack([each.channels for each in batch])), batch)
            network.zero_grad()
            loss.backward()
            for optimiser in optimisers:
                optimiser.step()
            losses.append(loss.item())
            if not steps:  # the first step compiles, which may take longer than a brief training
                began = schedule.clock()
            spent, steps = schedule.clock() - began, steps + 1
        result, threshold = validate(network, validation)
        recipe.after_epoch(result.f1, spent / seconds)
        best_f1 = max(best_f1, result.f1)
        if result.f1 >= best_f1 - _by_chance(result):
            kept, model.threshold = result, threshold
            model.network.load_state_dict(network.state_dict())
        yield Epoch(steps, spent, float(np.mean(losses)), result.f1, kept)


def _by_chance(result: Tally) -> float:
    """F1's standard error. Weights that fall short by less have trained longer, and so win."""
    return np.sqrt(result.errors + 1) / (2 * result.found + result.errors + 1)
