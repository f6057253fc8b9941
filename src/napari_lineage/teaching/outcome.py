"""What a training gave."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from napari_lineage.detection.protocol import AnyModel
from napari_lineage.exchange import PathLike
from napari_lineage.formats.contents import counted

if TYPE_CHECKING:
    from napari_lineage.detection.training.validation import Tally

_ENOUGH_TO_JUDGE = 10  # cells
_WEAK = 0.7  # F1


@dataclass(frozen=True, eq=False)
class Outcome:
    """
    Attributes
    ----------
    trained : the new model, however good.
    old : the one that was in use, unless it cannot read such frames.
    before, after : how those did on the held-out annotations. A dictionary has neither.
    """

    trained: AnyModel
    old: AnyModel | None = None
    before: "Tally | None" = None
    after: "Tally | None" = None

    @property
    def improved(self) -> bool:
        return self.before is None or self.after is None or self.after.f1 > self.before.f1

    @property
    def is_close(self) -> bool:
        """Whether the errors before and after differ by no more than chance would have them."""
        if self.before is None or self.after is None:
            return False
        before, after = self.before.errors, self.after.errors
        return (after - before) ** 2 <= before + after

    @property
    def model(self) -> AnyModel:
        """The better of the two."""
        return self.trained if self.improved or self.old is None else self.old

    def save(self, path: PathLike) -> None:
        self.model.save(Path(path))

    def summary(self) -> str:
        if self.after is None:
            return "Learned to outline the cells."
        cells, errors = round(self.after.found + self.after.missed), round(self.after.errors)
        few = ", too few to be sure" if cells < _ENOUGH_TO_JUDGE else ""
        scores = f"{counted(errors, 'error')} (F1 {self.after.f1:.2f})"
        if self.before is not None:
            scores = (
                f"{counted(round(self.before.errors), 'error')} before and {errors:,} after "
                f"(F1 {self.before.f1:.2f} and {self.after.f1:.2f})"
            )
        verdict = ""
        if not self.improved:
            verdict = " The new detector is no better, so the old one stays."
        elif self.after.f1 < _WEAK:
            verdict = " That is weak, so mark more cells and train again."
        return f"Tested on {counted(cells, 'cell')} kept aside{few}: {scores}.{verdict}"
