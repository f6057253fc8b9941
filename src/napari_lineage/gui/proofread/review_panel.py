"""The question on display, its answers, and how far the review has come."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QCheckBox, QListWidget, QProgressBar, QVBoxLayout, QWidget

from napari_lineage.gui.buttons import Buttons, plain_label, row
from napari_lineage.gui.proofread.keys import GESTURES
from napari_lineage.gui.session import Follower, Session

_USUAL_ANSWERS = 5


class ReviewPanel(QWidget):
    def __init__(self, session: Session, buttons: Buttons) -> None:
        super().__init__()
        self._session = session
        self._listed: object = None
        self.start_button = buttons.add(
            "Review",
            "Go through the doubtful places, the most rewarding first.",
            self._start,
            self._why_not,
            main=True,
        )
        self.selected_only = QCheckBox("Only the selected lineages")
        self.question, self.progress_label = plain_label(), plain_label()
        self.question.setStyleSheet("font-weight: bold")
        self.answers, self.progress = QListWidget(), QProgressBar()
        self.progress.setTextVisible(False)
        self.answers.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.answers.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.answers.setStyleSheet("::item:selected {background: #ffdc1e; color: black}")
        self.progress.setFixedHeight(8)
        self.refocused = QCheckBox("Refocused strip")
        self.refocused.setChecked(True)
        self.refocused.setToolTip(
            "Show the refocused cells in the film strip, and not the hologram."
        )
        self.gesture_buttons = {
            name: buttons.add(gesture.caption, gesture.hint, partial(self._act, name))
            for name, gesture in GESTURES.items()
            if gesture.hint and gesture.method.startswith("reviewing")
        }
        self.stop_button = buttons.add("Stop", "End the review. Nothing is lost.", self._stop)

        self._asking = QWidget()
        asking, layout = QVBoxLayout(self._asking), QVBoxLayout(self)
        # Above the answers, whose number varies, so that the buttons stay under the mouse.
        asking.addLayout(row(*self.gesture_buttons.values()))
        asking.addWidget(self.question)
        asking.addWidget(self.answers)
        asking.addLayout(row(self.refocused, self.stop_button))
        asking.addWidget(self.progress)
        for widget in (self.start_button, self.selected_only, self._asking, self.progress_label):
            layout.addWidget(widget)
        for each in (asking, layout):
            each.setContentsMargins(0, 0, 0, 0)

        self.answers.itemClicked.connect(self._choose)
        self.refocused.toggled.connect(self._refocus)
        self._follower = Follower(
            self, session, lambda view: [(view.reviewing.changed, self.refresh)], self.refresh
        )

    def refresh(self) -> None:
        view = self._session.current
        question, review = view and view.reviewing.question, view and view.study.review
        self._asking.setVisible(bool(question))
        self.start_button.setVisible(not question)
        self.selected_only.setVisible(not question)
        left = review.errors_left if review else 0
        self.progress_label.setText(
            f"About {float(f'{left:.2g}'):,.0f} errors left." * bool(review)
        )
        self.progress_label.setToolTip("An estimate of the cells and links to add or remove.")
        if not (view and question):
            return
        reviewing = view.reviewing
        self.progress_label.setText(
            f"{reviewing.looked_at} looked at. {self.progress_label.text()}"
        )
        self.progress.setValue(round(100 * max(1 - left / max(reviewing.errors_at_start, 1), 0)))
        self.refocused.setVisible(view.focus > 0)
        if question is not self._listed:
            self._listed = question
            self.question.setText(question.text)
            self.answers.clear()
            self.answers.addItems(map(question.wording, question.answers))
            # It only grows, or the tools below would jump with each question.
            rows = max(self.answers.count(), _USUAL_ANSWERS)
            height = self.answers.sizeHintForRow(0) * rows + 8
            self.answers.setFixedHeight(max(height, self.answers.minimumHeight()))
        self.answers.setCurrentRow(reviewing.chosen)

    def _why_not(self) -> str:
        view = self._session.current
        return "" if view and view.study.review else "The doubtful places are being ranked."

    def _start(self) -> None:
        assert self._session.current
        self._session.current.reviewing.start(selected_only=self.selected_only.isChecked())

    def _stop(self) -> None:
        assert self._session.current
        self._session.current.reviewing.stop()

    def _act(self, name: str) -> None:
        GESTURES[name](self._session.current)

    def _choose(self) -> None:
        assert self._session.current
        self._session.current.reviewing.choose(self.answers.currentRow())

    def _refocus(self, refocused: bool) -> None:
        if view := self._session.current:
            view.reviewing.refocused = refocused
            view.reviewing.changed.emit()
