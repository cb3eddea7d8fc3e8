"""Measures an SVG before LightBurn gets it: its size in mm, its colours, and what is in doubt."""

import math
import re
from collections import Counter
from functools import lru_cache
from typing import Any
from xml.dom import minidom
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import attrs

from shopwright.runtime.errors import InvalidInput

from .drawing import link_of, name_of, pieces_of, read_drawing, view_box
from .extent import Extent
from .units import MM_PER_INCH

MAX_BYTES = 32 * 2**20
MAX_ELEMENTS = 100_000
IMAGE = "image"

_TOO_MANY = f"The SVG has over {MAX_ELEMENTS:,} elements, which is the limit."
_MM_PER_PX = MM_PER_INCH / 96
_REAL_LENGTH = re.compile(r"\s*(\+?[\d.]+(?:e[-+]?\d+)?)\s*(mm|cm|in|pt|pc)\s*", re.IGNORECASE)
_MM = {"mm": 1, "cm": 10, "in": MM_PER_INCH, "pt": MM_PER_INCH / 72, "pc": MM_PER_INCH / 6}
_GEOMETRY = ("width", "height", "r", "rx", "ry", "x1", "x2", "y1", "y2", "cx", "cy")
_STYLED_SIZE = re.compile(r"(?<![\w-])(width|height)\s*:\s*[\d.]+[a-z]", re.IGNORECASE)
_SELECTORS = re.compile(r"(?:^|(?<=\}))([^{}@]*+)\{[^{}]*?(?:stroke|fill)\s*:")
_PLAIN_SELECTOR = re.compile(r"\*|[\w-]*(\.[\w-]+)?|#[\w-]+")
_UNREAD_PAINT = re.compile(r"(?!(?:rgb|hsl)\([-\d.,%]+\))[\w-]+\(")  # url(), var(), oklch()
_SHAPES = ("rect", "circle", "ellipse", "line")


@attrs.frozen
class Artwork:
    content: bytes
    """What to send: the file itself, unless its size had to be spelled out."""
    size_mm: tuple[float, float]
    """Of the shapes. Text counts only if there is nothing else, and then as the page."""
    colors: dict[str, int]
    """How many shapes have each `#RRGGBB`, or are an `IMAGE`."""
    doubt: str | None
    """Why it may arrive at another size."""
    notes: list[str]


def color_of(text: str) -> str:
    """`#RRGGBB` for a colour as SVG spells it. Raises `InvalidInput`."""
    import svgelements  # type: ignore[import-untyped]

    text = text.strip().lower()
    color = svgelements.Color(text) if re.fullmatch(r"#([0-9a-f]{3}){1,2}|[a-z]+", text) else None
    # svgelements reads any name that it does not know as black.
    if color is None or color.value is None or (text.isalpha() and _is_guess(color, text)):
        raise InvalidInput(f"{text[:40]!r} is no colour. Write it like #FF0000.")
    return str(color.hexrgb).upper()


def _is_guess(color: Any, name: str) -> bool:
    return bool(color.hexrgb == "#000000" and name != "black")


def _mm(length: str) -> float | None:
    found = _REAL_LENGTH.fullmatch(length)
    return float(found[1]) * _MM[found[2].lower()] if found else None


def _count(root: Element) -> None:
    """Refuses a file whose `<use>`s make it too large, before anything expands them."""
    by_id = {element.get("id", ""): element for element in root.iter()}
    sizes: dict[Element, int] = {}

    def size(element: Element) -> int:
        if element not in sizes:
            used = [by_id[link]] if (link := link_of(element)) and link in by_id else []
            sizes[element] = 1 + sum(map(size, [*element, *used]))
        return sizes[element]

    if size(root) > MAX_ELEMENTS:
        raise InvalidInput(_TOO_MANY)


def _doubt(root: Element, box: tuple[float, float] | None) -> str | None:
    width, height = (_mm(root.get(name, "")) for name in ("width", "height"))
    if not width or not height:
        return "it gives no width and height in mm, so LightBurn's import DPI decides"
    if _STYLED_SIZE.search(root.get("style", "")):
        return "its style gives a size too, which may win over its width and height"
    if not box:
        return "it has no viewBox, so its numbers are pixels and LightBurn's import DPI decides"
    if not math.isclose(width / box[0], height / box[1], rel_tol=0.005):
        return "its width and height are not in the proportions of its viewBox"
    shapes = (element for element in root.iter() if name_of(element) in _SHAPES)
    lengths = (text for shape in shapes for name, text in shape.items() if name in _GEOMETRY)
    if not math.isclose(width / box[0], _MM_PER_PX, rel_tol=0.005) and any(map(_mm, lengths)):
        return "its shapes have units of their own, which the viewBox scales a second time"
    return None


def _page(width_mm: float, height_mm: float) -> dict[str, str]:
    return {"width": f"{width_mm:.10g}mm", "height": f"{height_mm:.10g}mm"}


def _spelled_out(root: Element, box: tuple[float, float] | None) -> dict[str, str]:
    """The page anew if importers may read it differently: oddly spelt, or half left out."""
    texts = [root.get(name, "").replace("auto", "") for name in ("width", "height")]
    width, height = map(_mm, texts)
    if width and height and not all(re.fullmatch(r"[\d.]+[a-z]+", text) for text in texts):
        return _page(width, height)
    if box and not all(texts) and (given := width or height):
        scale = given / box[0 if width else 1]
        return _page(box[0] * scale, box[1] * scale)
    return {}


def _with_root(content: bytes, attributes: dict[str, str]) -> bytes:
    """minidom, unlike ElementTree, keeps the prefixes that an importer may go by."""
    document: Any = minidom.parseString(content)
    for name, value in attributes.items():
        document.documentElement.setAttribute(name, value)
    return bytes(document.toxml("utf-8"))


def _survey(drawing: Any, paths: list[str]) -> tuple[Extent, Counter[str], list[str]]:
    """The shapes' extent in pixels, the colours, and remarks."""
    import svgelements

    extent, colors, notes = Extent(), Counter[str](), {}
    for element in drawing.elements():
        is_image = isinstance(element, svgelements.Image)
        if isinstance(element, svgelements.Text) and (element.text or "").strip():
            notes["Text is not measured, and needs its font on LightBurn's computer."] = True
        elif (is_image or isinstance(element, svgelements.Shape)) and (
            pieces := pieces_of(element, paths)
        ):
            extent.add(pieces, element.transform)
        else:
            continue
        colors[IMAGE if is_image else _paint(element)] += 1
        values = element.values
        if is_image and not (element.width and element.height):
            notes["A picture with no width and height is not measured."] = True
        if values.get("visibility") == "hidden" or values.get("opacity") == "0":
            notes["Some shapes are invisible, but may be imported and burnt all the same."] = True
        if getattr(element, "clip_path", None) or values.get("mask"):
            notes["Clipping and masks may be ignored, so that whole shapes are burnt."] = True
        if any(_UNREAD_PAINT.match(str(values.get(paint))) for paint in ("stroke", "fill")):
            notes["Paint that is no plain colour, such as a gradient: its layer is a guess."] = True
    if "#FFFFFF" in colors:
        notes["White shapes, such as a background, are burnt like any others."] = True
    return extent, colors, list(notes)


def _is_hidden(element: Element) -> bool:
    return element.get("display") == "none" or "display:none" in "".join(
        element.get("style", "").split()
    )


def _has_intricate_css(root: Element) -> bool:
    """Whether a colour is chosen by more than an element's name, class or id."""
    sheets = "".join(e.text or "" for e in root.iter() if name_of(e) == "style")
    rules = _SELECTORS.findall(re.sub(r"/\*.*?(\*/|\Z)", "", sheets, flags=re.DOTALL))
    return not all(_PLAIN_SELECTOR.fullmatch(s.strip()) for rule in rules for s in rule.split(","))


def _paint(element: Any) -> str:
    """The stroke's colour or, if it has none, the fill's."""
    for name in ("stroke", "fill"):
        paint = getattr(element, name)
        if paint is not None and paint.value is not None and element.values[name] != "transparent":
            return str(paint.hexrgb).upper()
    return "#000000"


@lru_cache(maxsize=1)  # a dry run, the question to a person and the import all measure one file
def measure(content: bytes, width_mm: float | None = None) -> Artwork:
    """With `width_mm`, the shapes are scaled to that width. Raises `InvalidInput`."""
    if len(content) > MAX_BYTES:
        raise InvalidInput(f"The SVG has {len(content):,} bytes; the limit is {MAX_BYTES:,}.")
    if content.count(b"<") > 3 * MAX_ELEMENTS:  # two tags each and a comment, seen without parsing
        raise InvalidInput(_TOO_MANY)
    try:
        return _measure(content, width_mm)
    except InvalidInput:
        raise
    except RecursionError:
        raise InvalidInput("The SVG is nested too deeply, or a <use> refers to itself.") from None
    except ElementTree.ParseError as error:
        raise InvalidInput(f"The SVG is not well-formed XML: {error}.") from None
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        cause = str(error) or "a path or a number is malformed"
        raise InvalidInput(f"The SVG cannot be measured: {cause}.") from None


def _measure(content: bytes, width_mm: float | None) -> Artwork:
    if not content.startswith((b"\xff\xfe", b"\xfe\xff")):
        content = content.lstrip()  # XML allows nothing before its declaration
    root = ElementTree.fromstring(content)
    if name_of(root) != "svg":
        raise InvalidInput("The file is XML, but no SVG.")
    _count(root)
    box = view_box(root)
    rewritten = _spelled_out(root, box)
    root.attrib |= rewritten
    doubt, scale, hides = _doubt(root, box), 1.0, any(map(_is_hidden, root.iter()))
    is_intricate = _has_intricate_css(root)
    drawing, paths = read_drawing(root)
    extent, colors, notes = _survey(drawing, paths)
    if not colors:
        raise InvalidInput("The SVG holds no shapes.")
    notes += ["Hidden layers are not measured. Check that none was imported."] * hides
    notes += ["Compound CSS selectors are not followed, so the layers are a guess."] * is_intricate
    page = float(drawing.width), float(drawing.height)
    width, height = (pixels * _MM_PER_PX for pixels in extent.size or page)
    if not math.isfinite(width + height):
        raise ValueError("a number is out of range")
    if width_mm:
        if not width:
            raise InvalidInput("The SVG's shapes have no width, so width_mm cannot scale them.")
        if box is None:
            box = page
            rewritten["viewBox"] = f"0 0 {page[0]:.10g} {page[1]:.10g}"
        across, down = page[0] / box[0], page[1] / box[1]
        fitting = root.get("preserveAspectRatio", "")
        if "none" not in fitting:  # one scale for both axes, so that no importer can differ
            across = down = (max if "slice" in fitting else min)(across, down)
        doubt, scale = None, width_mm / width
        if _STYLED_SIZE.search(style := root.get("style", "")):
            rewritten["style"] = re.sub(f"(?i){_STYLED_SIZE.pattern}[^;]*;?", "", style)
        rewritten |= _page(box[0] * across * _MM_PER_PX * scale, box[1] * down * _MM_PER_PX * scale)
    size = round(width * scale, 2), round(height * scale, 2)
    content = _with_root(content, rewritten) if rewritten else content
    return Artwork(content, size, dict(colors), doubt, notes)
