import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from napari_lineage.formats.lines import lines, numbers, texts

FLOATS = st.floats(-1e6, 1e6) | st.sampled_from([np.nan, np.inf, -1e22, 0.00005, 99.99996])


@given(st.lists(FLOATS, min_size=1), st.integers(1, 9))
def test_numbers_read_back_as_they_are_rounded(values, decimals):
    written = lines([numbers(np.array(values), decimals, nan="NaN"), " "]).split()
    assert np.array_equal(list(map(float, written)), np.round(values, decimals), equal_nan=True)


@given(st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), st.text()), min_size=1))
def test_whole_numbers_and_texts_are_written_as_they_are(rows):
    whole, words = np.array([n for n, _ in rows]), np.array([text for _, text in rows], object)
    written = lines([numbers(whole), "µ", texts(words, str)]).decode()
    assert written == "".join(f"{number}µ{text}" for number, text in rows)


def test_numbers_are_short_and_lines_can_be_headed():
    column = numbers(np.array([2, -0.125, np.nan, 10.05, -0.00001]))
    assert lines([column, ";"], {0: "a ", 3: "b "}) == b"a 2.0;-0.125;;b 10.05;0.0;"
