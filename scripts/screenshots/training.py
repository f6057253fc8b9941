"""The picture for docs/training.md."""

from studio import open_studio


def main():
    with open_studio() as studio:
        studio.dock.show_tab("Train")
        tab = studio.dock.train_tab
        for button in (tab.box_panel.suggest_button, tab.box_panel.complete_button):
            button.click()
            studio.wait_while(lambda: tab.busy)
        studio.viewer.scene.camera.zoom /= 1.3
        tab.run.settings.fields["minutes"].write(0.4)
        tab.run.train_button.click()
        studio.wait_while(lambda: tab.status.busy and len(tab.run.curves.epochs) < 3)
        studio.shoot("training.jpg")
        tab.status.cancel("")


if __name__ == "__main__":
    main()
