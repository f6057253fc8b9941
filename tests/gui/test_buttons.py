from qtpy.QtWidgets import QVBoxLayout

from napari_lineage.gui.buttons import folded, plain_label


def test_a_fold_makes_room_for_a_long_name_that_comes_later(qtbot):
    label, layout = plain_label(), QVBoxLayout()
    layout.addWidget(label)
    qtbot.addWidget(fold := folded(layout))
    fold.setFixedSize(200, 600)
    fold.show()
    fold.toggleButton().click()
    qtbot.wait(20)
    label.setText(name := "a_long_name_" * 20)
    qtbot.waitUntil(lambda: label.height() >= label.heightForWidth(label.width()) > 60)
    assert label.text() == name
    fold.toggleButton().click()
    qtbot.waitUntil(lambda: fold.content().maximumHeight() == 0)
