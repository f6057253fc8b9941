"""Take the pictures for the README, docs/napari.md and docs/proofreading.md."""

import numpy as np
from studio import open_studio


def is_clear_division(forest, question):
    """One with daughters that are apart, and a film strip that lies wholly in the movie."""
    if question is None:
        raise SystemExit("The review asks about no division away from the border.")
    first, second = forest.children[question.row]
    if second < 0 or np.hypot(*(forest.yx(first) - forest.yx(second))) < 6:
        return False
    place = np.array([forest.t[question.row], *forest.yx(question.row)])
    room = np.minimum(place, forest.basis.shape - place - 1)
    return np.all(room >= [3, 20, 20]) and "divide" in question.text


def main(studio):
    viewer, dock, view = studio.viewer, studio.dock, studio.view
    tree = viewer.window.dock_widgets["Lineage tree"]

    def shoot(name):
        studio.wait_while(lambda: view.refocused.busy or view.heat.busy or not view.study.review)
        studio.shoot(f"{name}.png")

    forest, trees = view.study.forest, tree.plot.trees
    late = forest.cells_in(len(view.movie) * 5 // 6)
    view.go_to(late[trees.line[trees.numbers(forest.track[late])].argmin()])
    shoot("traced")

    dock.show_tab("Proofread")
    view.refocused.layer.visible = True
    view.reviewing.start()
    while not is_clear_division(forest, view.reviewing.question):
        view.reviewing.skip()
    studio.wait_while(lambda: not tree.strip.pictures)
    shoot("review")

    viewer.theme = "light"
    view.reviewing.stop()
    view.tools.set_text(view.study.selected[0], "name", "Clone A")
    view.tools.confirm_track()
    tree.colouring.setCurrentText("By confidence")
    dock.proofread_tab.advanced.expand(animate=False)
    shoot("editing")

    dock.show_tab("Trace")
    view.heat.layer.visible, view.results.cells.layer.visible = True, False
    dock.trace_tab.advanced.expand(animate=False)
    viewer.reset_view()
    shoot("refocused")


if __name__ == "__main__":
    with open_studio() as studio:
        main(studio)
