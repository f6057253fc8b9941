"""The pictures for docs/phase-contrast.md."""

import sys

from studio import ROOT, open_studio
from superqt import QCollapsible

from napari_lineage.gui.outlines.panel import OutlinesPanel
from napari_lineage.movie import open_movie

sys.path.append(str(ROOT / "tests"))
from phase_contrast import few_painted, film, roundest


def main():
    culture = film(2, frames=40, side=320, coverage=0.1, cycle=400)
    with open_studio(open_movie(culture.frames)) as studio:
        dock, viewer = studio.dock, studio.viewer
        dock.show_tab("Train")
        panel, page = dock.findChild(OutlinesPanel), dock.currentWidget()
        fold = next(each for each in page.findChildren(QCollapsible) if each.isAncestorOf(panel))
        fold.expand(animate=False)

        def press(button):
            studio.wait_while(lambda: panel.busy)
            button.click()
            studio.wait_while(lambda: panel.busy)

        def shoot(name):
            viewer.reset_view()
            page.ensureWidgetVisible(panel)
            studio.wait_while(lambda: panel.busy)
            studio.shoot(name)

        studio.view.show_frame(20)
        press(panel.cells_button)
        viewer.layers["Paint"].data[20] = few_painted(culture.labels[20], 10)
        viewer.layers["Paint"].refresh()
        press(panel.learn_button)
        shoot("outlines-painted.jpg")

        press(panel.click_button)
        viewer.layers["About to divide"].add(roundest(culture.lineage))
        for button in (panel.accept_button, panel.accept_button, panel.trace_button):
            press(button)
        viewer.theme = "light"
        shoot("outlines-traced.jpg")


if __name__ == "__main__":
    main()
