"""Small plots as SVG images. Their size does not grow with the number of trials."""

import base64
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from tunery.display.notebook.markup import element
from tunery_algorithms.scoring.score import as_loss

Points = Iterable[tuple[float, float]]

_WIDTH, _HEIGHT = 320, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 298, 28, 162
_DOT = 5
_BLUE, _GREEN, _GREY, _GRID = "#3b76ef", "#059669", "#5b6474", "#e4e7ed"
_MOST_CATEGORIES_NAMED = 6
_LETTERS_ACROSS = 42


class Axis(NamedTuple):
    name: str
    unit: Callable[[float], float]
    """A value's place, from 0 to 1 if it is in view."""
    ticks: Sequence[tuple[float, str]]


def number_axis(name: str, values: Sequence[float], *, log: bool = False, whole: bool = False) -> Axis:
    low, high = min(values), max(values)
    # Halves, since the distance between two floats may be too large for one.
    scaled: Callable[[float], float] = math.log10 if log and low > 0 else lambda value: value / 2
    if not (span := scaled(high) - scaled(low)):
        return Axis(name, lambda value: 0.5, [(low, f"{low:.6g}")])
    middle = math.sqrt(low) * math.sqrt(high) if log and low > 0 else low / 2 + high / 2
    marks = sorted({low, round(middle) if whole else middle, high})
    digits = next((n for n in range(3, 7) if len({f"{each:.{n}g}" for each in marks}) == len(marks)), 7)
    ticks = [(each, f"{each:.{7 if whole else digits}g}") for each in marks]
    return Axis(name, lambda value: (scaled(value) - scaled(low)) / span, ticks)


def objective_axis(name: str, values: Sequence[float], direction: str) -> Axis:
    """It leaves out results that are so much worse than most that they would squeeze the rest."""
    losses = sorted(as_loss(each, direction) for each in values)
    best, most = losses[0], losses[int(0.9 * (len(losses) - 1))]
    fence = most + 3 * (most - best) if most > best and len(losses) > 4 else math.inf
    return number_axis(name, [as_loss(each, direction) for each in losses if each <= fence])


def category_axis(name: str, categories: Sequence[str]) -> Axis:
    """Its values are the categories' places."""
    named = list(enumerate(categories))[:: math.ceil(len(categories) / _MOST_CATEGORIES_NAMED)]
    ticks = [(place, _cut(text, _LETTERS_ACROSS // len(named))) for place, text in named]
    return Axis(name, lambda place: (place + 0.5) / len(categories), ticks)


def scatter(title: str, x: Axis, y: Axis, dots: Points, best: Points, steps: Points = ()) -> Element:
    """`best` stand out, and `steps` are joined by a staircase. A dot out of view becomes a triangle."""

    def across(value: float) -> int:
        return round(_LEFT + x.unit(value) * (_RIGHT - _LEFT))

    def down(value: float) -> int:
        return round(_BOTTOM - min(max(y.unit(value), -0.04), 1.04) * (_BOTTOM - _TOP))

    def marks(points: Points, colour: str, size: int) -> Element:
        places = ((across(first), down(second)) for first, second in points)
        unhidden = {(left // _DOT, top // _DOT): (left, top) for left, top in places}
        path = "".join(f"M{left} {top}{_mark(top)}" for left, top in unhidden.values())
        return element("path", d=path, stroke=colour, stroke_width=size, stroke_linecap="round")

    corners = dict.fromkeys(f"H{across(first)}V{down(second)}" for first, second in steps)
    stairs = "".join(corners).replace("H", "M", 1).replace("V", " ", 1)
    return _image(
        title,
        *(element("path", d=f"M{_LEFT} {down(value)}H{_RIGHT}", stroke=_GRID) for value, _ in y.ticks),
        *(_text(text, _LEFT - 7, down(value) + 4, "end") for value, text in y.ticks),
        *(_text(text, across(value), _BOTTOM + 18, "middle") for value, text in x.ticks),
        _text(_cut(x.name, _LETTERS_ACROSS), (_LEFT + _RIGHT) // 2, _HEIGHT - 6, "middle"),
        marks(dots, _BLUE, _DOT - 1),
        element("path", d=stairs and f"{stairs}H{_RIGHT}", stroke=_GREEN, stroke_width=2, fill="none"),
        marks(best, _GREEN, _DOT + 3),
    )


def _mark(top: int) -> str:
    return "h0" if _TOP <= top <= _BOTTOM else f"m-2 0h4l-2 {-3 if top < _TOP else 3}z"


def bars(title: str, shares: Mapping[str, float]) -> Element:
    parts = []
    for place, (name, share) in enumerate(shares.items()):
        top, length = _TOP + 6 + place * 20, round(share * 150)
        parts += [
            _text(_cut(name, 18), 122, top + 10, "end"),
            element("rect", x=128, y=top, width=length, height=12, fill=_BLUE),
            _text(f"{share:.0%}", 132 + length, top + 10, "start"),
        ]
    return _image(title, *parts)


def _cut(text: str, letters: int) -> str:
    """Long names mostly differ at one of their ends."""
    end = (letters - 1) // 2
    return text if len(text) <= letters else f"{text[: letters - 1 - end]}…{text[-end:]}"


def _text(text: str, x: int, y: int, anchor: str) -> Element:
    return element("text", text, x=x, y=y, text_anchor=anchor, fill=_GREY)


def _image(title: str, *parts: Element) -> Element:
    """An image, since Jupyter removes inline SVG from an untrusted notebook. It cannot follow the theme."""
    svg = element(
        "svg",
        element("rect", width=_WIDTH, height=_HEIGHT, rx=6, fill="#fff"),
        element("text", _cut(title, _LETTERS_ACROSS), x=8, y=15, font_size=12, font_weight="bold"),
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        font_family="sans-serif",
        font_size=10,
    )
    source = f"data:image/svg+xml;base64,{base64.b64encode(tostring(svg, encoding='utf-8')).decode()}"
    return element("img", src=source, alt=title, width=_WIDTH, style="margin: 0 6px 6px 0")
