import os
import runpy
from dataclasses import asdict, replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from cultures import detect, true_lineage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from traccuracy import TrackingGraph
from traccuracy.matchers import Matched
from traccuracy.metrics import BasicMetrics

import napari_lineage as nl
from napari_lineage.analysis import scores


@pytest.fixture(scope="module", params=["lap", "default"])
def pair(request):
    truth = true_lineage(frames=15, speed=0.6)
    return nl.link(detect(truth), nl.TracingSettings(request.param)).lineage, truth


def test_the_truth_scores_one():
    truth = true_lineage(frames=10)
    assert set(asdict(replace(nl.score(truth, truth), edits=1)).values()) == {1}


def test_a_case_worked_by_hand():
    """Two tracks of three cells and one of two; the result swaps the first two and adds a cell."""
    t, y = np.array([0, 1, 2, 0, 1, 2, 0, 1]), np.array([0, 0, 0, 50, 50, 50, 99, 99.0])
    truth = nl.Lineage(t, np.column_stack([y, y]), np.array([-1, 0, 1, -1, 3, 4, -1, 6]))
    result = nl.Lineage(
        np.append(t, 2), np.vstack([truth.yx, [0, 99]]), np.array([-1, 0, 4, -1, 3, 1, -1, 6, -1])
    )
    assert asdict(nl.score(result, truth)) == pytest.approx(
        {"precision": 8 / 9, "recall": 1, "f1": 16 / 17, "moda": 7 / 8, "mota": 5 / 8,
         "tra": 8 / 13, "division_f1": 0, "correct_tracks": 1 / 3, "edits": 5}
    )  # fmt: skip


def test_matching_a_few_frames_at_a_time_changes_nothing(pair, monkeypatch):
    result, truth = pair
    late = result.select(np.flatnonzero(result.t > 5)[::-1])
    whole = nl.score(result, truth), nl.score(late, truth), nl.score(truth, late)
    monkeypatch.setattr(scores, "_CELLS_AT_ONCE", 30)
    assert (nl.score(result, truth), nl.score(late, truth), nl.score(truth, late)) == whole


def test_agrees_with_traccuracy(pair):
    def graph(lineage):
        lineage, forest = lineage.filled(), nx.DiGraph()
        for row, (t, (y, x)) in enumerate(zip(lineage.t.tolist(), lineage.yx, strict=True)):
            forest.add_node(row + 1, t=t, y=y, x=x)
        forest.add_edges_from(
            (p + 1, row + 1) for row, p in enumerate(lineage.parent.tolist()) if p >= 0
        )
        return TrackingGraph(forest, location_keys=("y", "x"), label_key=None)

    result, truth = pair
    result, mapping = result.filled(), []
    # traccuracy 0.3's own matcher pairs points beyond its threshold, so SciPy does the matching.
    for t in np.unique(truth.t):
        a, b = np.flatnonzero(truth.t == t), np.flatnonzero(result.t == t)
        apart = cdist(truth.yx[a], result.yx[b])
        pairs = zip(*linear_sum_assignment(np.where(apart < 10, apart, 1e6)), strict=True)
        mapping += [(a[i] + 1, b[j] + 1) for i, j in pairs if apart[i, j] < 10]
    matched = Matched(graph(truth), graph(result), mapping, {"matching type": "one-to-one"})
    theirs, ours = BasicMetrics().compute(matched).results, nl.score(result, truth)
    assert (ours.precision, ours.recall) == pytest.approx(
        (theirs["Node Precision"], theirs["Node Recall"])
    )
    assert ours.edits == sum(
        theirs[f"False {kind} {part}"]
        for kind in ("Positive", "Negative")
        for part in ("Nodes", "Edges")
    )


@pytest.mark.skipif("NAPARI_LINEAGE_SCORER" not in os.environ, reason="no reference scorer given")
def test_agrees_with_the_reference_scorer(pair, tmp_path):
    for name, lineage in zip("ab", pair, strict=True):
        nl.save(lineage, tmp_path / f"{name}.csv")
    paths = tmp_path / "a.csv", tmp_path / "b.csv"
    theirs = runpy.run_path(os.environ["NAPARI_LINEAGE_SCORER"])["score"](*map(pd.read_csv, paths))
    assert {name: getattr(nl.score(*paths), name) for name in theirs} == pytest.approx(
        theirs, abs=1e-3
    )
