import re

from hypothesis import given
from hypothesis import strategies as st

from tunery.metrics.formats.text import DefaultFormat

NAMES = ["loss", "f1", "top 1", "valid_1's auc", "auc"]
WORDS = [
    "loss",
    "f#",
    "top #",
    "valid_#'s auc",
    "loss (k #)",
    "epoch",
    "val loss",
    "####-0#-1#T1#:00:00Z",
    "[#/#]",
]
NUMBERS = [
    "#",
    "##",
    "-##.#",
    "#.###",
    "#.###,#",
    "#,###.#",
    "#e-0#",
    "##%",
    "#.# (#.#)",
    "# ###,#",
    "#x1#^#",
    "nan",
]
PAIRS = st.tuples(*map(st.sampled_from, [WORDS, ["=", ": ", " ", " | "], NUMBERS, [" ", ", ", "\t"]]))


@given(st.lists(PAIRS, min_size=1, max_size=3), st.randoms(use_true_random=True))
def test_a_line_is_read_the_same_whatever_lines_came_before(pairs, random):
    template = "".join(part for pair in pairs for part in pair)
    for _ in range(8):
        line = re.sub("#", lambda _: random.choice("0112"), template)
        fresh.shapes._known.clear()
        assert practised.read(line) == fresh.read(line)


practised, fresh = DefaultFormat(NAMES, ["epoch"]), DefaultFormat(NAMES, ["epoch"])
