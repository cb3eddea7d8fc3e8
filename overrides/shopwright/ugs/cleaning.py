"""A copy of everyday CAM output that GRBL and UGS take as it was meant."""

from __future__ import annotations

import filecmp
import io
import itertools
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING

from anyio.to_thread import run_sync

from shopwright.api.ugs import models
from shopwright.runtime.errors import InvalidInput
from shopwright.runtime.files import replacing
from shopwright.runtime.plan import Plan
from shopwright.safety.call import Call

from . import review
from .rewriting import TOOL_CHANGE, split_comments
from .state import MM_PER_INCH, number

if TYPE_CHECKING:
    from shopwright.engines.gcode import Report

_SUSPECT = re.compile(r"[(;MTO]|G[ 0]*[4689]", re.IGNORECASE)
_WORD = re.compile(r"([A-Z])([-+]?(?:\d+\.?\d*|\.\d+))")
# Each code that can go, with the words that belong to it.
_NEEDLESS = {"G64": "PQ", "G61.1": "", "G43": "H", "G98": "", "G99": "", "M6": ""}
_MOST_CHANGES = 100
_TOOL_NOTE = re.compile(r"\s*T(?:OOL)? ?(\d{1,6})[ :=-]", re.IGNORECASE)


class _Cleaner:
    """Writes the parts of one program into a folder. Bytes pass through as Latin-1."""

    def __init__(self, folder: Path) -> None:
        self.parts = [folder / "1.nc"]
        self.tools: list[str] = [""]
        self.changes: Counter[str] = Counter()
        self._named_tool, self._tool_changes = "", 0
        self._tool_notes: dict[str, str] = {}
        """Comments that describe a tool, which its part repeats for the person who fits it."""
        self._out = self.parts[0].open("w", encoding="latin-1", newline="\n")

    def run(self, source: IO[bytes]) -> None:
        if source.read(3) != b"\xef\xbb\xbf":
            source.seek(0)
        text = io.TextIOWrapper(source, "latin-1")
        try:
            for line in text:
                line = line.removesuffix("\n")
                line = self._cleaned(line) if _SUSPECT.search(line) else line
                self._out.write(line + "\n")
        finally:
            self._out.close()
            text.detach()

    def _cleaned(self, line: str) -> str:
        code, comment = split_comments(line)
        packed = "".join(code.upper().split())
        if not packed and (noted := _TOOL_NOTE.match(comment)):
            note = TOOL_CHANGE.sub("M-6", comment.strip())
            self._tool_notes.setdefault(f"T{int(noted[1])}", f"; {note}\n")
        if _WORD.sub("", packed):  # not plain words, so not ours to mend
            return line
        words = {f"{a}{float(n):g}": a + n for a, n in _WORD.findall(packed)}
        if len(words) != len(_WORD.findall(packed)):
            return line
        self._named_tool = next((word for word in words if word[0] == "T"), self._named_tool)
        if "M6" in words:
            self._change_tool()
        dropped = [word for word in words if word in _NEEDLESS]
        if "G80" in words and words.keys() & {"G0", "G1"}:
            dropped.append("G80")
        if len(words) == 1 and packed[0] == "O":
            dropped += words
        changes = [f"removed {word if word[0] != 'O' else 'program number'}" for word in dropped]
        letters = "".join(_NEEDLESS.get(word, "") for word in dropped)
        if "M30" in words:
            words["M30"] = "M2"
            changes.append("M30 became M2, which UGS keeps")
        if line.count(")") > 1 or TOOL_CHANGE.search(comment):
            changes.append("comment respelt")
        if not changes:
            return line
        self.changes.update(changes)
        kept = [text for w, text in words.items() if w not in dropped and w[0] not in letters]
        comment = TOOL_CHANGE.sub("M-6", comment)
        return " ".join([*kept, f"; {comment}"] if comment else kept)

    def _change_tool(self) -> None:
        """Starts a new part, unless nothing has been cut with another tool."""
        from shopwright.engines.gcode import GcodeError, Setup, inspect

        if self._named_tool and self._named_tool == self.tools[-1]:
            return
        self._tool_changes += 1
        if self._tool_changes > _MOST_CHANGES:
            raise InvalidInput(f"The program has over {_MOST_CHANGES} tool changes, the limit.")
        self._out.flush()
        try:
            so_far = inspect(self.parts[-1], Setup(dialect="grbl", laser=False))
        except GcodeError:  # only comments so far
            so_far = None
        if so_far and so_far.cut_length_mm:
            closing, opening = _seam(so_far)
            self._out.write(closing)
            self._out.close()
            self.parts.append(self.parts[0].with_stem(str(len(self.parts) + 1)))
            self.tools.append("")
            self._out = self.parts[-1].open("w", encoding="latin-1", newline="\n")
            self._out.write(self._tool_notes.get(self._named_tool, "") + opening)
        self.tools[-1] = self._named_tool


def _seam(report: Report) -> tuple[str, str]:
    """Lines that end a part, and lines that take the next one back to where it left off."""
    modes = report.end_modes
    scale = MM_PER_INCH if modes.inches else 1
    x, y, z, top = (number(v / scale) for v in (*report.end_mm, report.bounds_mm.max[2]))
    lift = f"G90 G0 Z{top}\n"
    opening = f"G{21 - modes.inches} G{modes.plane} G{modes.work_system:g} G94\n{lift}"
    if report.end_known:
        opening += f"G0 X{x} Y{y}\nG0 Z{z}\n"
    opening += f"G{90 + modes.relative} G{94 - modes.inverse_time} S{number(modes.spindle_speed)}"
    if modes.feed_mm_min and not modes.inverse_time:
        opening += f" F{number(modes.feed_mm_min / scale)}" + " G1" * (modes.motion == 1)
    return lift * report.end_known + "M5\nM2\n", opening + "\n"


def _free_names(source: Path, label: str) -> Iterator[str]:
    for count in itertools.count(1):
        yield str(source.with_stem(f"{source.stem}.grbl{label}" + f"-{count}" * (count > 1)))


def _clean(call: Call, source: Path, content: IO[bytes]) -> models.Cleaned:
    from shopwright.engines.gcode import Setup

    setup = Setup(dialect="grbl")
    if cut := review.analyse_file(content, setup, draw=False).report.finding("truncated"):
        raise InvalidInput(f"{review.worded(cut)} Export it again.")
    content.seek(0)
    files, errors = [], []
    with tempfile.TemporaryDirectory() as folder:
        cleaner = _Cleaner(Path(folder))
        cleaner.run(content)
        for count, (part, tool) in enumerate(zip(cleaner.parts, cleaner.tools, strict=True), 1):
            label = f"-part{count}{'-' * bool(tool)}{tool}" * (len(cleaner.parts) > 1)
            paths = (
                call.folders.writable(n, review.FILE_TYPES) for n in _free_names(source, label)
            )
            path = next(p for p in paths if not p.exists() or filecmp.cmp(p, part, shallow=False))
            with part.open("rb") as cleaned:
                report = review.analyse_file(cleaned, setup, draw=False).report
                if not path.exists():
                    cleaned.seek(0)
                    with replacing(path, overwrite=False) as file:
                        shutil.copyfileobj(cleaned, file)
            files.append(str(path))
            errors += [f"{path.name}: {review.worded(f, hint=False)}" for f in report.errors]
    detail = "The original is unchanged."
    if len(files) > 1:
        detail += " Run the parts in order; change the tool and zero Z again before each."
    if errors:
        detail += " Some errors have no safe mend: export the job with a GRBL post-processor."
    changes = dict(cleaner.changes)
    return models.Cleaned(files=files, changes=changes, remaining_errors=errors, detail=detail)


async def clean_file(call: Call, *, file_path: str) -> Plan[models.Cleaned]:
    file = await review.pin(call.folders.readable(file_path, review.FILE_TYPES))

    async def act() -> models.Cleaned:
        async with file.copy() as content:
            return await run_sync(_clean, call, file.path, content)

    return Plan(f"Write a copy of {file.path.name} for GRBL.", act)
