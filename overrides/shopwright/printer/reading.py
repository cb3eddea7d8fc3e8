"""A file as Klipper's own reader takes it, where that is stricter than the interpreter."""

import codecs
import re

from .macros import may_home, redefines
from .state import Reading

_LONGEST_LINE = 2**20
_SHOWN_BYTES = 1600  # the interpreter's examples end here, and a person sees no more
_LONE_RETURN = re.compile(rb"\r[^\r\n]")
# Lines that need no closer look while the printer is homed.
_PLAIN = re.compile(
    rb"(?!G[23]\D|M84|M18)(?:[GMT](?:0|[1-9]\d*)[ \t]*[A-Z;\r\n]|[A-Z_]{3})|\r?\n", re.I
)
_PARTS = re.compile(r"([A-Z_]+|\*)")
_COMMAND = re.compile(r"[GMT](?:0|[1-9]\d*)(?:\.\d*[1-9])?|M11[78] .*|[A-Z_]{2}.*", re.A)
_ODD_NUMBER = re.compile(r"N(?![A-Z_]|\d+\s*[A-Z])", re.A)
_NOTHING = re.compile(r"(?:[\0- \ufeff]|\([^)]*+\)?+|N\d++)*+")
_MOVES = ("G0", "G1", "G2", "G3")
_AXES = frozenset("XYZ")


def _parsed(code: str) -> tuple[str, set[str]]:
    """The command and its parameters' names. To Klipper, `G01` and `G 1` are not `G1`."""
    parts = _PARTS.split(code)
    name = parts[3:5] if parts[:2] == ["", "N"] else parts[:3]
    return "".join(name).strip(), set(parts[1::2])


class KlipperReader:
    """Takes a file in any chunks, and keeps the first fault of each kind."""

    def __init__(self, now: Reading) -> None:
        self.unreadable = ""
        self._now = now
        self._doubts: dict[str, str] = {}
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._unended, self._lines = b"", 0
        self._skips_arcs = bool(now.settings) and not (
            "gcode_arcs" in now.settings or redefines("G2", now)
        )
        self._follows_homing = not redefines("G1", now)  # such a macro may home when it must
        self._unhomed = _AXES if self._follows_homing else frozenset()
        self._released_by = ""
        self._homes: dict[str, bool] = {}

    def feed(self, chunk: bytes) -> None:
        try:
            if self._decoder.getstate()[0] or not chunk.isascii():
                self._decoder.decode(chunk)
        except UnicodeDecodeError:
            self.unreadable = "It is not UTF-8, and Klipper stops reading at the first such byte."
        seam = self._unended[-1:] + chunk[:1]
        if _LONE_RETURN.search(seam) or (b"\r" in chunk and _LONE_RETURN.search(chunk)):
            self.unreadable = "Lines end in a bare carriage return, which Klipper does not see."
        if begin := chunk.find(b"\n") + 1:
            end = chunk.rfind(b"\n") + 1
            self._lines += 1
            self._read(self._unended + chunk[:begin], self._lines)
            self._unended = chunk[end:]
            if not self.unreadable:
                self._scan(chunk, begin, end)
        else:
            self._unended = (self._unended + chunk)[-_LONGEST_LINE:]

    def finish(self) -> list[str]:
        """What a person should know before it is printed."""
        if code := _code(self._unended):
            self._doubts["end"] = f"The last line, {code[:60]}, has no line end and would not run."
        return [] if self.unreadable else list(self._doubts.values())

    def _scan(self, chunk: bytes, begin: int, end: int) -> None:
        """Sets the plain moves and the comments aside all at once, as they are nearly all lines."""
        import numpy as np

        starts = np.flatnonzero(np.frombuffer(chunk, np.uint8)[begin - 1 : end - 1] == 10) + begin
        fitting = np.searchsorted(starts, len(chunk) - 3)
        heads = np.zeros(len(starts), "<u4")
        windows = np.ndarray(max(len(chunk) - 3, 0), "<u4", chunk, strides=(1,))
        heads[:fitting] = windows[starts[:fitting]]
        # G0 to G3, a space, and a byte from among the letters
        is_move = heads & 0xC0FFFCFF == int.from_bytes(b"G0 @", "little")
        if self._skips_arcs and (is_move & (heads & 0x200 != 0)).any():
            self._note_arcs()
        rows = np.flatnonzero(~is_move & (heads & 0xFF != ord(";")))
        ends = np.append(starts, end)[rows + 1]
        spans = zip(rows.tolist(), starts[rows].tolist(), ends.tolist(), strict=True)
        odd = [
            row for row, at, to in spans if to - at > _SHOWN_BYTES or not _PLAIN.match(chunk, at)
        ]

        def read(row: int) -> int:
            start = int(starts[row])
            self._read(chunk[start : chunk.index(b"\n", start)], self._lines + row + 1)
            return row + 1

        done = 0
        for row in (*odd, len(starts)):
            while self._unhomed and done < row:
                done = read(done)
            if row < len(starts):
                done = read(row)
        self._lines += len(starts)

    def _note_arcs(self) -> None:
        self._doubts["arcs"] = (
            "It has arcs, which Klipper skips without [gcode_arcs] in printer.cfg."
        )

    def _read(self, line: bytes, number: int) -> None:
        if not (code := _code(line)):
            return
        name, words = _parsed(code)
        if len(line.partition(b";")[0]) > _SHOWN_BYTES and name != "EXCLUDE_OBJECT_DEFINE":
            self._doubts.setdefault("long", f"Line {number}, {name[:20]!a}, is too long to show.")
        if not _COMMAND.fullmatch(name) or _ODD_NUMBER.match(code):
            self._doubts.setdefault(
                "spelling",
                f"Klipper takes line {number}, {code[:60]!a}, for a command {name[:20]!a}, so the"
                " checks may not hold. Write codes as G1 is written, and comments after a"
                " semicolon.",
            )
        elif name in _MOVES:
            if self._skips_arcs and name in _MOVES[2:]:
                self._note_arcs()
            if self._unhomed & words:
                self._note_unhomed(number)
        elif name in ("M84", "M18") and not redefines(name, self._now):
            if self._follows_homing:
                self._unhomed, self._released_by = _AXES, f"{code[:60]} on line {number}"
        elif self._unhomed:
            self._home(name, words)

    def _home(self, name: str, words: set[str]) -> None:
        is_own = redefines(name, self._now) or "homing_override" in self._now.settings
        if name == "G28" and not is_own:
            self._unhomed -= words & _AXES or _AXES
            return
        if name not in self._homes:
            self._homes[name] = may_home(name, self._now)
        if self._homes[name]:
            self._unhomed = frozenset()

    def _note_unhomed(self, number: int) -> None:
        self._unhomed, self._follows_homing = frozenset(), False
        self._doubts["homing"] = (
            f"{self._released_by} switches all of Klipper's motors off, so the move on line"
            f" {number} would fail with 'Must home axis first'. Take it out of the start code."
            if self._released_by
            else f"Line {number} moves before any homing, which fails unless the printer is homed."
        )


def _code(line: bytes) -> str:
    """A line's command in upper case, or nothing."""
    code = line.partition(b";")[0].decode(errors="replace").strip().upper()
    return "" if _NOTHING.fullmatch(code) else code
