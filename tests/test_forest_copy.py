import threading

from napari_lineage.lineage.draft import drafted
from napari_lineage.lineage.forest import Forest
from napari_lineage.lineage.records import blank_records


def test_a_workers_copy_never_holds_half_an_edit():
    forest = Forest(blank_records(2, t=0, alive=True))
    copies = []
    worker = threading.Thread(target=lambda: copies.append(forest.copy()))

    def edit(draft):
        draft.set(0, y=5)
        worker.start()
        worker.join(0.05)
        draft.set(0, x=5)

    drafted(forest, edit)
    worker.join()
    assert copies[0].yx(0).tolist() == [0, 0]
