"""Each node's candidate children, and the weight of moving to one or dividing into two."""

from itertools import combinations, product

import numpy as np

from napari_lineage.tracing.joint.costs import Costs
from napari_lineage.tracing.joint.grid import nearest
from napari_lineage.tracing.joint.history import History
from napari_lineage.tracing.joint.nodes import Nodes
from napari_lineage.tracing.joint.vectors import less, scaled

_SLOTS = (7, 3, 2, 2)  # candidates after each hop; one after any more hops
_LONGEST_SPAN = 30  # frames, blank ones included
_WORST_LOOK = -7.0  # log-ratio; one bad measurement must not break a track
_UNLIKELY = 1e-4  # divisions whose gaps and midpoint alone make them so rare are not weighed


class Links:
    """A node has a fixed number of slots for targets, so the graph grows in step with the movie.

    A hop leads to the next frame that has any detections, so blank frames use up no gap.
    """

    def __init__(
        self, nodes: Nodes, history: History, costs: Costs, misses: np.ndarray, gap: int
    ) -> None:
        self.nodes, self.history, self.costs = nodes, history, costs
        self.hops = np.repeat(np.arange(1, gap + 2), (_SLOTS + (1,) * gap)[: gap + 1])
        self.options = _options(self.hops)
        # By frame and hop: how many frames the hop spans, and the chance of missing those between.
        self.span = np.zeros((nodes.stage.frames, gap + 2), int)
        self.unseen = np.zeros(self.span.shape, np.float32)
        times = np.flatnonzero(np.bincount(nodes.t)).tolist()
        for i, t in enumerate(times):
            for hop, later in enumerate(times[i + 1 : i + gap + 2], 1):
                if later - t <= _LONGEST_SPAN:
                    self.span[t, hop] = later - t
                    self.unseen[t, hop] = costs.presence.gap(misses[t + 1 : later])
        self._steps = [costs.motion.over(frames) for frames in range(1, self.span.max() + 1)]
        steps = self._steps[:-1]
        self._retreat = np.array(
            [0, *(min(s.coefficients.sum(), 2 * s.coefficients[3:].sum()) for s in steps)],
            np.float32,
        )
        self._commonness = costs.appearance.commonness(nodes)
        self._as_daughter = costs.division.as_daughter(nodes)
        self._hidden = costs.presence.hidden(nodes)
        self._blur = np.array([0, *(2 * step.noise.scale**2 for step in steps)], np.float32)

    def weigh(self, rows: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """These nodes' targets, and the weights of their options given that they go on at all."""
        t = self.nodes.t[rows]
        span = self.span[t][:, self.hops]
        targets, moves = self._moves(rows, span, reach)
        unseen = self.unseen[t][:, self.hops] * (targets >= 0)
        after_gap = slice(_SLOTS[0], None)
        hidden = self._hidden[rows, None] * self._hidden[targets[:, after_gap]]
        unseen[:, after_gap] = np.minimum(
            unseen[:, after_gap] * hidden, np.maximum(unseen[:, after_gap], 0.3)
        )
        dividing = self.costs.division.chance(self.history, rows)[:, None]
        divisions = self._divisions(rows, targets, span, unseen)
        return targets, np.hstack([(1 - dividing) * unseen * moves, dividing * divisions])

    def _moves(
        self, rows: np.ndarray, spans: np.ndarray, reach: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Hop by hop, the nodes nearest to where each is expected, and the density of each move."""
        nodes, history = self.nodes, self.history
        targets, log_density = np.full(spans.shape, -1, np.int32), np.zeros(spans.shape, np.float32)
        for hop in range(1, self.hops[-1] + 1):
            first, last = np.searchsorted(self.hops, [hop, hop + 1])
            for span in np.flatnonzero(np.bincount(spans[:, first])[1:]) + 1:
                these = spans[:, first] == span
                source, step = rows[these], self._steps[span - 1]
                here = nodes.position.take(source, 0)
                expected = here + step.expected(history, source)
                target = nearest(nodes.grid, nodes.t[source] + span, expected, last - first)[0]
                if np.isfinite(reach):
                    target[
                        np.linalg.norm(nodes.position[target] - here[:, None], axis=2)
                        > reach * span
                    ] = -1
                targets[these, first:last] = target
                look = self.costs.appearance.link(nodes, source, target, int(span))
                look = np.maximum(look - self._commonness.take(target), _WORST_LOOK)
                place = step.log_density(nodes, history, source, target, expected)
                log_density[these, first:last] = place + look
        return targets, np.exp(log_density)

    def _divisions(
        self, rows: np.ndarray, targets: np.ndarray, span: np.ndarray, unseen: np.ndarray
    ) -> np.ndarray:
        nodes, costs = self.nodes, self.costs
        first, second = self.options[len(self.hops) :].T
        start = nodes.position[rows] + costs.motion.steps[0].expected(self.history, rows)
        # A daughter that is first seen after a gap is taken back to where she was born.
        missed = np.maximum(span - 1, 0)
        velocity = self.history.future.mixed(targets, np.full(2, 0.5))
        offset = less(costs.motion.steps[0].taken_back(nodes, self.history, targets), start)
        offset -= scaled(velocity, self._retreat[missed])
        blur = self._blur[missed]
        blur = blur[:, first] + blur[:, second]
        place = offset.view(np.complex64)[..., 0]
        off = np.abs(place[:, first] + place[:, second]) ** 2
        weights = unseen[:, first] * unseen[:, second]
        off /= 4 * costs.division.midpoint.scale**2 + blur
        weights *= weights > _UNLIKELY * (1 + np.minimum(off, 1e6) / 3) ** 2.5
        likely = np.flatnonzero(weights > 0)
        i, pair = np.divmod(likely, len(first))
        slots = i * len(self.hops) + np.array([first.take(pair), second.take(pair)])
        daughters, offsets = targets.take(slots), offset.reshape(-1, 2).take(slots.T, 0)
        look = costs.appearance.division(nodes, np.vstack([rows.take(i), daughters]))
        look = np.maximum(look - self._commonness.take(daughters).sum(0), _WORST_LOOK)
        places = costs.division.log_density(nodes, rows.take(i), offsets, blur.take(likely))
        log_weights = places + look + self._as_daughter.take(daughters).sum(0)
        weights.put(likely, weights.take(likely) * np.exp(log_weights))
        return weights


def _options(hops: np.ndarray) -> np.ndarray:
    """Any one target, or two that are near in time and space."""
    following, later = (np.flatnonzero(hops == hop).tolist() for hop in (1, 2))
    last = np.flatnonzero(hops > 2).tolist()
    pairs = [
        *combinations(following[:6], 2),
        *product(following[:3], later),
        *product(following[:2], last),
        *combinations(later, 2),
    ]
    return np.array([(slot, -1) for slot in range(len(hops))] + pairs)
