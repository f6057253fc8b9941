"""The stage's drift, as the movement that the cells share."""

import numpy as np

from napari_lineage.analysis.cells import Cells

_FEWEST_CELLS = 5  # with fewer, shared movement cannot be told from the cells' own
_ENOUGH_CELLS = 2000  # of a frame
_JOLT = 12.0  # squared standard errors; chance gives as much in 1 frame of 100,000
_STEADY = 5.0  # the same; chance gives as much in 1 movie of 100


def stage_drift(
    cells: Cells, before: np.ndarray, after: np.ndarray, place: np.ndarray
) -> np.ndarray:
    """Up to each frame from 0, from the steps between those rows. Vectors are y + ix."""
    # Frames without a detected cell are passed over, so a jolt during them is found too.
    occupied = np.bincount(cells.t[cells.detected & cells.real], minlength=cells.t.max() + 1) > 0
    slot = (np.cumsum(occupied) - 1).clip(0)
    into = slot[cells.t[after]]
    every, track = (1 + np.bincount(into) // _ENOUGH_CELLS)[into], cells.track[after]
    used = np.flatnonzero((into - slot[cells.t[before]] == 1) & (track % every == 0))
    steps = place[after[used]] - place[before[used]]
    shifts = _shifts(into[used], track[used], steps, slot[-1] + 1)
    return (np.cumsum(shifts) - shifts[0])[slot]


def _shifts(slot: np.ndarray, track: np.ndarray, steps: np.ndarray, slots: int) -> np.ndarray:
    """The shift into each time slot, from the cells' `steps` into it.

    A frame's common step is partly chance, and removing all of it would make few cells seem slow.
    So it is split into a steady drift, jolts and a remainder, and of each only what chance does not
    explain is taken.
    """
    counts = np.bincount(slot, minlength=slots)
    enough = counts >= _FEWEST_CELLS
    if not enough.any():
        return np.zeros(slots, complex)
    common, chance = _common_steps(slot, steps, counts)
    chance = np.maximum(chance, np.median((chance * counts)[enough]) / counts.clip(1))
    middle = np.median(common[enough].real) + 1j * np.median(common[enough].imag)
    jolt = enough & (np.abs(common - middle) ** 2 > _JOLT * chance)
    calm = enough & ~jolt
    if not calm.any():
        return np.where(jolt, common, 0)

    steady = np.average(common[calm], weights=counts[calm])
    # Cells keep their direction, so it is the tracks that are independent, not the frames.
    own = (steps - common[slot]) * calm[slot] / counts[calm].sum()
    doubt = sum(np.sum(np.bincount(track, part) ** 2) for part in (own.real, own.imag))
    others = counts[calm].mean() - 1
    limit = others * np.expm1(_STEADY / others)  # Fisher's F, since few tracks tell the doubt badly
    is_steady = np.abs(steady) ** 2 > limit * doubt * (1 + 1 / others)

    wobble = np.mean(np.abs(common[calm] - steady) ** 2 - chance[calm])
    wobble *= wobble > 3 * chance[calm].mean() / np.sqrt(calm.sum())
    share = np.where(jolt, 1, calm * wobble / (wobble + chance))
    return is_steady * steady + share * (common - is_steady * steady)


def _common_steps(
    slot: np.ndarray, steps: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each slot's mean step, with little weight on wild ones, and its squared standard error."""

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(slot, values, len(counts))

    weight = np.ones(len(steps))
    for _ in range(3):
        mass = total(weight).clip(1e-12)
        common = (total(weight * steps.real) + 1j * total(weight * steps.imag)) / mass
        apart = np.abs(steps - common[slot]) + 1e-9
        usual = total(weight * apart) / mass
        weight = np.minimum(1, (2 * usual[slot] / apart) ** 2)
    chance = total((weight * apart) ** 2) / total(weight).clip(1e-12) ** 2
    return common, chance * counts / (counts - 1).clip(1) + 1e-18
