"""Reads an order from a spreadsheet's CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from .catalogue import FAMILIES
from .diagnostics import MAX_PARTS, PanelError, whole_number
from .order import OrderLine
from .parameters import Family
from .profile import DEFAULT_THICKNESS_MM, THICKNESSES_MM

_HEADER_WITHIN_ROWS = 50
_MOST_COLUMNS = 16_384  # all that a spreadsheet has, and it may save the empty ones
_NOTHING = ("", "-", "\u2013", "n/a")
_NOTE_COLUMNS = ("note", "comment", "remark", "description")
_SIZES = ("widthMm", "heightMm", "sideMm", "legAMm", "legBMm", "depthMm")
_UNITS = {"Mm": "mm", "Deg": "\u00b0|deg"}


def _key(text: str) -> str:
    """`Width (mm)`, `width_mm` and `widthMm` are all `width`."""
    return re.sub(r"(mm|deg|degrees)$", "", re.sub(r"[\W_]", "", text.casefold()))


_PARAMETERS = {p.name for family in FAMILIES.values() for p in family.parameters}
_FIELDS = {
    "family": ("family", "familyid", "type", "paneltype"),
    "quantity": ("quantity", "qty", "pieces", "pcs"),
    "thicknessMm": ("thickness",),
    "material": ("material", "finish", "colour", "color", "ral"),
    "preset": ("preset",),
    "mark": ("mark", "ref", "reference", "repere", "repère", "label", "id"),
}
_COLUMNS = {_key(name): name for name in _PARAMETERS}
_COLUMNS |= {spelling: field for field, spellings in _FIELDS.items() for spelling in spellings}
_FAMILIES = {
    _key(name): family for family in FAMILIES.values() for name in (family.name, family.id)
}


def parse_order(text: str) -> list[OrderLine]:
    """Raises `PanelError`, naming the row and the value, for anything that might be misread."""
    try:
        rows = _rows_from_header(text)
        _, titles = next(rows)
        columns = _name_columns(titles)
        lines = []
        above: dict[str, str] = {}
        for number, cells in rows:
            where = f"Row {number}"
            try:
                line = _line(titles, columns, cells, where) if cells != titles else None
                if line:
                    _refuse_merged_cells(line, dict(zip(columns, cells, strict=False)), above)
            except PanelError as error:
                raise PanelError(f"{where}: {error}") from None
            if line:
                lines.append(line)
                above = _given(columns, cells)
            if len(lines) > MAX_PARTS:
                raise PanelError(f"An order may have {MAX_PARTS:,} panels at most: split it")
    except csv.Error as error:
        raise PanelError(f"The file is not valid CSV: {error}") from None
    if not lines:
        raise PanelError("The order has no panels below its header")
    return lines


def _rows_from_header(text: str) -> Iterator[tuple[int, list[str]]]:
    """The separator is the one that gives a row with a `family` column."""
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        rows = (
            (n, [cell.strip() for cell in row]) for n, row in enumerate(reader, start=1) if any(row)
        )
        for number, cells in islice(rows, _HEADER_WITHIN_ROWS):
            known = [_COLUMNS[_key(cell)] for cell in cells if _key(cell) in _COLUMNS]
            if "family" in known and len(known) > 1:
                yield number, cells
                yield from rows
                return
    raise PanelError(
        "No header row was found. It names the columns, such as: "
        "mark, family, quantity, width, height, thickness"
    )


def _name_columns(titles: Sequence[str]) -> list[str | None]:
    if len(titles) > _MOST_COLUMNS:
        raise PanelError(f"An order may have {_MOST_COLUMNS:,} columns at most")
    columns = [_COLUMNS.get(_key(title)) for title in titles]
    for column in filter(None, columns):
        if columns.count(column) > 1:
            same = [title for title, other in zip(titles, columns, strict=True) if other == column]
            raise PanelError(f"The columns {' and '.join(same[:2])} both give {column}: keep one")
    return columns


def _given(columns: Sequence[str | None], cells: Sequence[str]) -> dict[str, str]:
    named = zip(columns, cells, strict=False)
    return {column: cell for column, cell in named if column and cell.casefold() not in _NOTHING}


def _line(
    titles: Sequence[str], columns: Sequence[str | None], cells: Sequence[str], where: str
) -> OrderLine | None:
    filled = [cell for cell in cells if cell.casefold() not in _NOTHING]
    given = _given(columns, cells)
    family = _FAMILIES.get(_key(given.get("family", "")))
    if family is None:
        labels = [given["family"]] if "family" in given else filled
        is_total = any(re.fullmatch(r"(sub|grand)?totals?|sum", _key(cell)) for cell in labels)
        is_remark = len(filled) == 1 and (" " in filled[0] or "family" not in given)
        if not filled or is_total or is_remark:
            return None
        known = ", ".join(FAMILIES)
        raise PanelError(f"the family {given.get('family', '')!r:.40} is none of {known}")
    _refuse_stray_numbers(titles, columns, cells)
    _refuse_blanks(family, columns, given)
    quantity = _number("quantity", given.get("quantity", "1"), MAX_PARTS)
    if quantity == 0:
        return None
    thickness = given.get("thicknessMm", str(DEFAULT_THICKNESS_MM))
    most = {p.name: p.max for p in family.parameters}
    numbers = {n: _number(n, v, most.get(n, 0)) for n, v in given.items() if n in _PARAMETERS}
    return OrderLine(
        family.id,
        # A 0 in another family's column says that it does not apply.
        {name: value for name, value in numbers.items() if value or name in most},
        whole_number("the quantity", quantity, 1, MAX_PARTS),
        _number("thicknessMm", thickness, max(THICKNESSES_MM)),
        given.get("material"),
        given["preset"].casefold() if "preset" in given else None,
        given.get("mark", ""),
        where,
    )


def _refuse_stray_numbers(
    titles: Sequence[str], columns: Sequence[str | None], cells: Sequence[str]
) -> None:
    """A size under a title that we do not know would silently take its default."""
    if any(cells[len(titles) :]):
        raise PanelError("it has more cells than the header. Quote a cell that holds a separator")
    for title, column, cell in zip(titles, columns, cells, strict=False):
        numeric = re.fullmatch(r"[-+]?\d[\d.,\sx\u00d7]*(mm|cm|m|\u00b0)?", cell.casefold())
        numbering = title.startswith("#") or _key(title) in ("no", "nr", "item", "line", "row")
        if numeric and not (column or numbering or _key(title).startswith(_NOTE_COLUMNS)):
            raise PanelError(
                f"the column {title!r:.40} holds a number but is no parameter. Correct its title "
                "(sizes are in mm), or begin it with 'note' to have it ignored"
            )


def _refuse_blanks(family: Family, columns: Sequence[str | None], given: dict[str, str]) -> None:
    sizes = [p.name for p in family.parameters if p.name in _SIZES and "preset" not in given]
    for name in ("quantity", *sizes):
        if name in columns and name not in given:
            raise PanelError(f"{name} is empty")


def _refuse_merged_cells(
    line: OrderLine, cells: Mapping[str | None, str], above: Mapping[str, str]
) -> None:
    """Merged cells are saved as one value over empty ones, which would take their defaults."""
    defaults = {p.name: f"{p.default:g}" for p in FAMILIES[line.family_id].parameters}
    defaults |= {"thicknessMm": str(DEFAULT_THICKNESS_MM), "material": ""}
    for name, value in above.items():
        is_preset = line.preset and name in _PARAMETERS
        if not cells.get(name) and value != defaults.get(name, value) and not is_preset:
            raise PanelError(
                f"{name} is empty below {value!r:.40}, as a merged cell would be. Fill it in, "
                "or write - for the default"
            )


def _number(name: str, cell: str, most: float) -> float:
    """`25.000` is a decimal where 25000 would be over `most`; otherwise it is refused."""
    unit = next((unit for suffix, unit in _UNITS.items() if name.endswith(suffix)), "pcs|x")
    text = re.sub(rf"\s*({unit})$", "", cell.casefold().replace("\u2212", "-").lstrip("'"))
    text = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))", "", text)
    whole = re.sub(r"[.,]", "", text)
    # No count has three decimals, so there a separator is always in doubt.
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text) and (
        abs(int(whole)) <= most or name == "quantity"
    ):
        raise PanelError(
            f"{name} {cell!r} could be {whole} or a decimal. Write it with no thousands "
            "separator, or with fewer decimals"
        )
    if grouped := re.fullmatch(r"[-+]?\d{1,2}([.,])\d{3}(?!\1)[.,]\d+", text):
        text = text.replace(grouped[1], "")
    if not re.fullmatch(r"[-+]?(\d{1,9}[.,]?\d*|[.,]\d+)(e[-+]?\d\d?)?", text):
        raise PanelError(f"{name} {cell!r:.40} is not a number" + " of mm" * name.endswith("Mm"))
    return float(text.replace(",", "."))
