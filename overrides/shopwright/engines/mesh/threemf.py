"""3MF: units, transforms, components in other parts, and slicers' own additions."""

import os
import re
import shutil
import zipfile
import zlib
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import unquote
from xml.parsers import expat

import attrs
import numpy as np

from .model import MeshError, Model, check_size, gathered, indexed
from .rows import Array

_MM_PER_UNIT = {
    "micron": 0.001,
    "millimeter": 1.0,
    "centimeter": 10.0,
    "inch": 25.4,
    "foot": 304.8,
    "meter": 1000.0,
}
_MAX_DEPTH, _MAX_INSTANCES = 100, 100_000
_PRUSA_PARTS = "metadata/slic3r_pe_model.config"
_BAMBU_PARTS = "metadata/model_settings.config"
_SETTINGS = re.compile(r"metadata/.*\.config")

Key = tuple[str, str]
"""An object's file in the archive, and its id there."""
Attributes = dict[str, str]


@attrs.define
class _Object:
    is_printed: bool = True
    vertices: "array[float]" = attrs.field(factory=lambda: array("d"))
    faces: "array[int]" = attrs.field(factory=lambda: array("i"))
    components: list[tuple[Key, Array]] = attrs.field(factory=list)
    left_out: list[slice] = attrs.field(factory=list)

    def triangles(self) -> Iterator[Array]:
        faces = np.frombuffer(self.faces, np.intc).reshape(-1, 3)
        if self.left_out:
            kept = np.ones(len(faces), bool)
            for part in self.left_out:
                kept[part] = False
            faces = faces[kept]
        return indexed(np.frombuffer(self.vertices).reshape(-1, 3), faces)


def _plain(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(entry.file_size for entry in archive.infolist()))
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, expat.ExpatError) as error:
        raise MeshError(f"It is not a whole 3MF archive: {error}.") from error


def _transform(given: Attributes) -> Array:
    """For row vectors, as 3MF writes it."""
    matrix = np.eye(4)
    if text := given.get("transform", "").split():
        if len(text) != 12:
            raise MeshError("A transform needs twelve numbers.")
        matrix[:, :3] = np.array(text, float).reshape(4, 3)
    return matrix


class _Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._entries = {_plain(entry.filename): entry for entry in archive.infolist()}
        self._objects: dict[Key, _Object] = {}
        self._builds: dict[str, _Object] = {}
        self._units: dict[str, float] = {}
        self._counts: dict[Key, tuple[int, int]] = {}
        self._helpers = self._plates = 0

    def _parse(self, name: str, meet: Callable[[str, Attributes], None]) -> None:
        def no_entities(*_: object) -> None:
            raise MeshError("3MF allows no document type declaration.")

        if name not in self._entries:
            return
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.StartDoctypeDeclHandler = meet, no_entities
        with self._archive.open(self._entries[name]) as member:
            try:
                parser.ParseFile(member)
            except KeyError as error:
                raise MeshError(f"An element of {name} lacks {error}.") from None

    def _load(self, name: str) -> None:
        if name not in self._entries:
            raise MeshError(f"The archive lacks {name}.")
        self._builds[name] = build = _Object()
        current = _Object()

        def meet(tag: str, given: Attributes) -> None:
            nonlocal current
            tag = tag[tag.find(":") + 1 :]
            if tag == "triangle":
                current.faces.extend((int(given["v1"]), int(given["v2"]), int(given["v3"])))
            elif tag == "vertex":
                current.vertices.extend((float(given["x"]), float(given["y"]), float(given["z"])))
            elif tag == "object":
                is_printed = given.get("type", "model") not in ("other", "support")
                self._objects[name, given["id"]] = current = _Object(is_printed)
            elif tag in ("component", "item") and given.get("printable") not in ("0", "false"):
                home = next((_plain(v) for k, v in given.items() if k.endswith(":path")), name)
                owner = build if tag == "item" else current
                owner.components.append(((home, given["objectid"]), _transform(given)))
            elif tag == "model":
                if (unit := given.get("unit", "millimeter")) not in _MM_PER_UNIT:
                    raise MeshError(f"Its unit is {unit!r}, not one of {', '.join(_MM_PER_UNIT)}.")
                self._units[name] = _MM_PER_UNIT[unit]

        self._parse(name, meet)

    def _object(self, key: Key) -> _Object:
        if key[0] not in self._builds:
            self._load(key[0])
        if key not in self._objects:
            raise MeshError(f"It places object {key[1]}, which {key[0]} does not hold.")
        return self._objects[key]

    def _mark_helpers(self, root: str) -> None:
        """PrusaSlicer marks runs of triangles as modifiers, and Bambu Studio whole components."""
        owner, run = _Object(), slice(0)

        def meet(tag: str, given: Attributes) -> None:
            nonlocal owner, run
            if tag == "object":
                owner = self._objects.get((root, given["id"]), _Object())
            elif tag == "volume":
                run = slice(int(given["firstid"]), int(given["lastid"]) + 1)
            elif given.get("key") == "volume_type" and given["value"] != "ModelPart":
                owner.left_out.append(run)
            elif tag == "part" and given.get("subtype", "normal_part") != "normal_part":
                for key, _ in owner.components:
                    if key[1] == given["id"]:
                        self._object(key).is_printed = False
            elif tag == "plate":
                self._plates += 1

        self._parse(_PRUSA_PARTS, meet)
        self._parse(_BAMBU_PARTS, meet)

    def _count(self, item: _Object, depth: int) -> tuple[int, int]:
        """Triangles and instances, before any is made: nested components can mean billions."""
        if depth > _MAX_DEPTH:
            raise MeshError(f"Its components form a loop, or nest more than {_MAX_DEPTH} deep.")
        triangles, instances = len(item.faces) // 3, 1
        for key, _ in item.components:
            if key not in self._counts:
                self._counts[key] = self._count(self._object(key), depth + 1)
            triangles += self._counts[key][0]
            instances += self._counts[key][1]
        check_size(triangles=triangles)
        if instances > _MAX_INSTANCES:
            raise MeshError(f"It places more than {_MAX_INSTANCES:,} objects, the limit.")
        return triangles, instances

    def _placed(self, item: _Object, matrix: Array) -> Iterator[Array]:
        self._helpers += len(item.left_out) + (not item.is_printed)
        if not item.is_printed:
            return
        for run in item.triangles() if item.faces else ():
            moved = run @ matrix[:3, :3] + matrix[3, :3]
            yield moved[:, ::-1] if np.linalg.det(matrix) < 0 else moved  # a mirror turns faces
        for key, inner in item.components:
            yield from self._placed(self._objects[key], inner @ matrix)

    def model(self) -> Model:
        roots = []

        def meet(tag: str, given: Attributes) -> None:
            if given.get("Type", "").endswith("/3dmodel"):
                roots.append(_plain(given["Target"]))

        self._parse("_rels/.rels", meet)
        root = roots[0] if roots else "3d/3dmodel.model"
        self._load(root)
        self._mark_helpers(root)
        self._count(self._builds[root], 0)
        scale = np.diag([*[self._units.get(root, 1.0)] * 3, 1.0])
        with np.errstate(all="ignore"):
            triangles = gathered(self._placed(self._builds[root], scale))
        if not triangles and any(name.endswith(".gcode") for name in self._entries):
            raise MeshError("It holds sliced G-code and no model. Inspect it as G-code.")
        is_prusas = _PRUSA_PARTS in self._entries
        return Model("3mf", triangles, self._helpers, max(self._plates, 1), is_prusas)


def read_3mf(path: str | os.PathLike[str]) -> Model:
    """What the build places. Raises MeshError."""
    with _opened(path) as archive:
        return _Package(archive).model()


def without_settings(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """Copies a 3MF without the print settings in it. Raises MeshError.

    Those from a newer Bambu Studio stop OrcaSlicer, and any may name a script to run.
    """
    with _opened(source) as archive, zipfile.ZipFile(target, "w") as copy:
        for entry in archive.infolist():
            name = _plain(entry.filename)
            if not entry.is_dir() and (name == _PRUSA_PARTS or not _SETTINGS.fullmatch(name)):
                with archive.open(entry) as old, copy.open(entry, "w") as new:
                    shutil.copyfileobj(old, new)
