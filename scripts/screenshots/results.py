"""The picture of the Results tab."""

from studio import open_studio

from napari_lineage.gui.results import ResultsTab

with open_studio() as studio:
    studio.dock.show_tab("Results")
    tab = studio.dock.findChild(ResultsTab)
    tab.show_plot("speed")
    studio.wait_while(lambda: tab.live.stale)
    studio.shoot("results.png")
