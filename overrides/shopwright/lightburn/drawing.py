"""An SVG's shapes as svgelements reads them, put right where it strays from the standard."""

import re
from io import BytesIO
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .extent import Arc, Piece, path_pieces, rectangle_pieces

_XLINK = "{http://www.w3.org/1999/xlink}href"
_PATH_NUMBER = "path-number"
_TEMPLATES = ("symbol", "marker", "mask", "flowRegion")
_TEXTS = {"flowRoot": "text", "flowPara": "tspan", "flowSpan": "tspan", "textPath": "tspan"}
_FRAME = {"x": "0", "y": "0", "width": "100%", "height": "100%"}
_PAINTED = ("stroke", "fill", "style")
_PAINT_RULE = re.compile(r"\b(stroke|fill)\s*:[^;{}]*", re.IGNORECASE)
_CHANNELS = re.compile(r"\b(rgb|hsl)a?\(([^()]*)\)")
# What svgelements would take for black.
_MISREAD = re.compile(
    rb"""!important|\sicc-color\([^)"<]*\)|\s(stroke|fill)="inherit"|\b(stroke|fill):\s*inherit"""
)


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def link_of(element: Element) -> str | None:
    """The id that a `<use>` draws."""
    link = element.get("href") or element.get(_XLINK, "")
    return link[1:] if link and name_of(element) == "use" else None


def view_box(root: Element) -> tuple[float, float] | None:
    if not (numbers := root.get("viewBox", "").replace(",", " ").split()):
        return None
    if len(numbers) != 4 or not (float(numbers[2]) > 0 and float(numbers[3]) > 0):
        raise ValueError("its viewBox must be four numbers, the last two above zero")
    return float(numbers[2]), float(numbers[3])


def _fit(placed: Element, inner: Element, page: tuple[float, float]) -> None:
    """Turns the frame of a nested `<svg>`, or of a `<use>` of a symbol, into a transform."""
    import svgelements  # type: ignore[import-untyped]

    given = _FRAME | inner.attrib | placed.attrib
    x, y, width, height = (
        svgelements.Length(given[name]).value(ppi=96, relative_length=whole)
        for name, whole in zip(_FRAME, page * 2, strict=True)
    )
    fitting = f"translate({x}, {y})"
    if box := inner.get("viewBox"):
        frame = svgelements.Viewbox(box, inner.get("preserveAspectRatio"))
        fitting = frame.transform(svgelements.Rect(x, y, width, height))
    placed.attrib |= {"x": "0", "y": "0", "transform": f"{placed.get('transform', '')} {fitting}"}


def _plain_paint(name: str, text: str) -> str:
    """CSS minds neither case nor padding, and spells `rgb()` and `hsl()` in several ways."""
    if name == "style":
        return _PAINT_RULE.sub(lambda rule: _plain_paint("", rule[0]), text)
    text = text.strip().lower().replace("currentcolor", "currentColor")
    return _CHANNELS.sub(_three_channels, text)


def _three_channels(color: re.Match[str]) -> str:
    """Opacity chooses no layer."""
    channels = re.findall(r"[^\s,/]+", color[2].replace("deg", ""))
    return f"{color[1]}({','.join(channels[:3])})"


def read_drawing(root: Element) -> tuple[Any, list[str]]:
    """The drawing, and each path's data, which svgelements is spared. Spoils `root`."""
    import svgelements

    symbols = {e.get("id", ""): e for e in root.iter() if name_of(e) == "symbol"}
    page, paths = view_box(root) or (100, 100), list[str]()
    for parent in list(root.iter()):
        for place, element in enumerate(parent):
            name = name_of(element)
            if name == "path":
                paths.append(element.get("d", ""))
                element.attrib |= {"d": "M0 0", _PATH_NUMBER: str(len(paths) - 1)}
            elif name in ("polyline", "polygon"):
                points = element.get("points", "").strip()
                paths.append(points and f"M{points}")
                element.attrib |= {"points": "0 0", _PATH_NUMBER: str(len(paths) - 1)}
            elif name == "style":  # what follows the last rule would take it quadratic time
                rules = "".join((element.text or "").rpartition("}")[:2])
                element.text = _plain_paint(name, rules)
            elif name in ("rect", "image"):  # or it would inherit the page's frame
                element.attrib = dict.fromkeys(_FRAME, "0") | element.attrib
                element.attrib |= dict.fromkeys(element.attrib.keys() & {"href", _XLINK}, "")
            elif name == "svg":
                _fit(element, element, page)
                element.tag = element.tag.removesuffix(name) + "g"
            elif (link := link_of(element)) and link in symbols:
                _fit(element, symbols[link], page)
            elif name in _TEXTS:  # or it would be passed over
                element.tag = element.tag.removesuffix(name) + _TEXTS[name]
            elif name in _TEMPLATES:  # or it would count as a shape
                parent[place] = Element(element.tag.removesuffix(name) + "defs")
                parent[place].append(element)
    for element in root.iter():
        element.attrib |= {k: _plain_paint(k, v) for k, v in element.items() if k in _PAINTED}
    # It applies a style sheet only to what follows.
    root[:0] = [element for element in root.iter() if name_of(element) == "style"]
    text = _MISREAD.sub(b"", ElementTree.tostring(root))
    return svgelements.SVG.parse(BytesIO(text), reify=False, ppi=96, on_error="raise"), paths


def pieces_of(shape: Any, paths: list[str]) -> list[Piece]:
    import svgelements

    if isinstance(shape, svgelements.Path | svgelements.Polyline | svgelements.Polygon):
        return list(path_pieces(paths[int(shape.values[_PATH_NUMBER])]))
    if isinstance(shape, svgelements.Circle | svgelements.Ellipse):
        return [Arc(complex(shape.cx, shape.cy), shape.rx, shape.ry * 1j)]
    if isinstance(shape, svgelements.SimpleLine):
        return [(complex(shape.x1, shape.y1), complex(shape.x2, shape.y2))]
    radii = complex(shape.rx, shape.ry) if isinstance(shape, svgelements.Rect) else 0j
    return rectangle_pieces(shape.x, shape.y, complex(shape.width, shape.height), radii)
