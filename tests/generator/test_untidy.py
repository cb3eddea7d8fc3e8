import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from tests.generator.every_operation import routes_reached
from tests.generator.foreign import (
    NUMBER,
    REF,
    TEXT,
    content,
    generate,
    importing,
    operation,
    record,
    run,
    saved,
    spec,
)
from tests.wire import answer, wire

UNTIDY = Path(__file__).with_name("untidy.yaml")


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """The folder that holds the package, and the warnings."""
    out = tmp_path_factory.mktemp("out")
    status, _, warnings = run("generate", UNTIDY, "--out", out, "--name", "kiln")
    assert status == 0, warnings
    return out, warnings


@pytest.fixture
def kiln(untidy):
    with importing(untidy[0]) as package:
        yield package


def test_no_operation_is_dropped(kiln):
    assert routes_reached("kiln") == [
        *((verb, "/firings") for verb in ("GET", "POST", "PUT")),
        *((verb, "/firings/v4lue") for verb in ("GET", "HEAD", "PATCH")),
        ("OPTIONS", "/firings"),
        ("POST", "/cones"),
        ("GET", "/log"),
        ("POST", "/log"),
    ]
    assert {each.effect for each in import_module("kiln.operations").BY_ID.values()} == {"admin"}


@pytest.mark.parametrize(
    "warning",
    [
        "~1firings/get/parameters/3/schema: 'pattern' cannot be used",
        "~1firings/put: 'save' is also the id of",
        "default/content/application~1json/schema: $ref finds nothing",
        "#notes/parameters/0: 'stray' is not in the path",
        "#notes/get: the path's 'id' is not declared",
        "options/parameters/0: this cannot be a header's name",
        "Firing/properties/speed: 'enum' does not fit",
        "Firing/properties/pair/items/1: 'type' cannot be used",
        "Firing/properties/other: 'not' cannot be typed",
        "securitySchemes/card: this way to log in is not known",
    ],
)
def test_what_is_loosened_is_pointed_to(untidy, warning):
    assert warning in untidy[1]


@pytest.mark.usefixtures("mypy_cache")
def test_the_package_passes_ruff_and_strict_mypy(untidy):
    (untidy[0] / "script.py").write_text(
        "from kiln import Client\n"
        "firing = Client('http://127.0.0.1').api.get_firings(class_=1)[0]\n"
        "name: str = firing.name\n"
        "wrong: str = firing.cone  # type: ignore[assignment]\n"
    )
    for command in (
        "ruff check kiln",
        "ruff check --isolated kiln",
        "ruff format --check --isolated kiln",
        "mypy --strict --follow-imports=silent kiln script.py",
    ):
        done = subprocess.run(
            [sys.executable, "-m", *command.split()], cwd=untidy[0], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout


def test_recursion_untagged_unions_and_null_load(kiln):
    steps = [{"minutes": 5}, {"rate": 100, "to": 600}]
    sent = {"name": "bisque", "cone": None, "parent": {"name": "dry"}, "steps": steps}
    with wire(answer([sent])) as (url, arrivals), kiln.Client(url) as client:
        (firing,) = client.api.get_firings(class_=1, class_2="x", machine="m")
    assert [type(step).__name__ for step in firing.steps] == ["Download", "Ramp"]
    assert (firing.parent.name, firing.cone, firing.to_json()) == ("dry", None, sent)
    (arrival,) = arrivals
    assert arrival.target == "/firings?class=1&machine=m"
    assert (arrival.headers["class"], arrival.headers["accept"]) == ("x", "application/json")


def test_bodies_and_replies_that_are_hardly_described(kiln):
    replies = answer({"name": "a"}, 201), answer(b"", 202), answer([1]), answer({"unsaid": 1})
    with wire(*replies) as (url, arrivals), kiln.Client(url) as client:
        assert client.firings.save(name="a").name == "a"
        assert client.firings.save(name="a") is None
        assert client.firings.save2(body=[kiln.models.Firing(name="b")]) == [1]
        assert client.by.id2("7", text="hot") == {"unsaid": 1}
        client.firings.save2()
    bodies = [b'{"name":"a"}'] * 2 + [b'[{"name":"b"}]', b'{"text":"hot"}', b""]
    assert [each.body for each in arrivals] == bodies
    assert arrivals[0].headers["content-type"] == "application/json"


def test_a_discriminator_picks_among_forms_that_extend_their_own_union(tmp_path):
    def ref(name):
        return {"$ref": REF + name}

    rule = {"propertyName": "kind", "mapping": {"up": REF + "Ramp", "rise": "Ramp"}}
    forms = {name: {"allOf": [ref("Step"), record(to=NUMBER)]} for name in ("Hold", "Ramp", "Cool")}
    step = record("kind", kind=TEXT) | {"oneOf": [*map(ref, forms)], "discriminator": rule}
    paths = {"/a": {"get": operation("a.b", {"type": "array", "items": ref("Step")})}}
    assert generate(tmp_path, spec(paths, {"Step": step, **forms}))[::2] == (0, "")
    sent = answer([{"kind": kind, "to": 600} for kind in ("Cool", "up", "Hold", "rise")])
    with importing(tmp_path / "out") as kiln, wire(sent) as (url, _), kiln.Client(url) as client:
        steps = client.a.b()
    assert [type(each).__name__ for each in steps] == ["Cool", "Ramp", "Hold", "Ramp"]
    assert (type(steps[0]).__annotations__["kind"], steps[0].unknown_fields) == ("str", {})


def test_head_a_declared_login_header_and_names_in_another_script(tmp_path):
    login = {"name": "Authorization", "in": "header", "required": True, "schema": TEXT}
    head = operation("確認", record(c=NUMBER), tags=["窯"], parameters=[login])
    assert generate(tmp_path, spec({"/lid": {"head": head}}))[0] == 0
    with importing(tmp_path / "out") as kiln, wire(answer(b"")) as (url, arrivals):
        client = kiln.Client(url, token="sesame")
        assert client.api.head_lid() is None
        client.close()
    assert arrivals[0].headers["authorization"] == "Bearer sesame"


def test_events_that_the_spec_does_not_describe(kiln):
    stream = answer(b'data: {"c": 20}\n\ndata: [DONE]\n\n', content_type="text/event-stream")
    with wire(stream) as (url, _), kiln.Client(url) as client, client.log.follow() as events:
        assert [event.data for event in events] == [{"c": 20}, "[DONE]"]


def test_an_assistants_arguments_are_valid_2020_12_schemas(untidy):
    catalog = json.loads((untidy[0] / "kiln/catalog.json").read_text())
    for entry in catalog.values():
        Draft202012Validator.check_schema(entry["arguments"])
    accepts = Draft202012Validator(catalog["firings.save"]["arguments"]).is_valid
    assert accepts({"name": "a", "cone": None, "state": None, "parent": {"name": "b"}, "speed": ""})
    assert accepts({"name": "a", "steps": [{"minutes": 1}]})
    assert not accepts({"name": "a", "cone": 0})
    assert "machine" not in catalog["api.get_firings"]["arguments"]["properties"]


def test_schemas_that_all_refer_to_each_other_stay_small(tmp_path):
    links = {f"to{n}": {"$ref": f"{REF}S{n}"} for n in range(30)}
    schemas = {f"S{n}": record(**links) for n in range(30)}
    body = content({"$ref": f"{REF}S0"})
    document = spec({"/a": {"post": operation("a.b", links["to0"], requestBody=body)}}, schemas)
    assert generate(tmp_path, document)[0] == 0
    assert (tmp_path / "out/kiln/catalog.json").stat().st_size < 32_000


def test_a_schema_that_the_class_reader_rejects_is_left_open(tmp_path, monkeypatch):
    from shopwright.generator import classes

    parse = classes._parse
    monkeypatch.setattr(classes, "_parse", lambda given: None if given["Odd"] else parse(given))
    schemas = {"Fine": record(odd={"$ref": f"{REF}Odd"}), "Odd": record(a=TEXT), "Last": TEXT}
    status, _, warnings = generate(tmp_path, spec({"/a": {"get": operation()}}, schemas))
    assert status == 0
    assert "schemas/Odd: this schema cannot be typed" in warnings
    assert "odd: Any" in (tmp_path / "out/kiln/models/other.py").read_text()


def test_several_files(tmp_path):
    saved(tmp_path / "spec/paths/a.json", {"get": operation("a.b", {"$ref": "../step.yaml"})})
    saved(tmp_path / "spec/step.yaml", record(c=NUMBER, next={"$ref": "step.yaml"}))
    assert generate(tmp_path, spec({"/a": {"$ref": "paths/a.json"}}))[::2] == (0, "")
    with importing(tmp_path / "out") as kiln:
        assert kiln.models.Step.from_json({"next": {"c": 1}}).next.c == 1


def test_a_reference_reaches_neither_the_network_nor_another_folder(tmp_path):
    outside = Path(saved(tmp_path / "outside.json", record(hunter2=TEXT)))
    (tmp_path / "spec").mkdir()
    if sys.platform != "win32":
        (tmp_path / "spec/link.json").symlink_to(outside)
    with wire(answer(record(hunter2=TEXT))) as (url, arrivals):
        references = ["../outside.json", "%2E%2E/outside.json", str(outside), outside.as_uri()]
        references += [f"{url}/a.json", url.removeprefix("http:"), "link.json"]
        paths = {f"/{n}": {"get": operation(None, {"$ref": r})} for n, r in enumerate(references)}
        status, out, warnings = generate(tmp_path, spec(paths))
        whole_path = generate(tmp_path, spec({"/a": {"$ref": f"{url}/a.json"}}))
    assert (status, arrivals, len(warnings.splitlines())) == (0, [], 7)
    assert "operations: 7," in out
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.glob("out/**/*.*"))
    assert whole_path[0] == 1  # its operations would be lost
    assert "leaves the spec's folder" in whole_path[2]


def test_text_in_a_spec_never_becomes_code(tmp_path):
    trap = 'x"""\nraise SystemExit("ran")\n"""\'\\\x1b[2J\u2028{{ 1 }}\ud800'
    schema = record(**{trap: {"enum": [trap], "description": trap}}) | {"title": trap}
    parameters = [{"name": trap, "in": where, "style": trap} for where in ("query", "header", trap)]
    body = {"content": {trap: {"schema": {"$ref": trap}}}}
    call = operation(trap, schema, summary=trap, tags=[trap], parameters=parameters)
    key = {trap: {"type": "apiKey", "in": "query", "name": trap}}
    document = spec({"/a": {"post": call | {"requestBody": body}}}, {trap: schema}, security=key)
    document["info"] = {"title": trap, "description": trap}
    source = saved(tmp_path / "api.json", document)
    status, _, warnings = run("generate", source, "--out", tmp_path, "--name", "kiln")
    assert status == 0
    assert "\x1b" not in warnings
    with importing(tmp_path):
        for path in (tmp_path / "kiln").rglob("*.py"):
            import_module(".".join(path.relative_to(tmp_path).with_suffix("").parts))
        (only,) = import_module("kiln.operations").BY_ID.values()
    assert only.parameters[0].key.startswith(trap[:-1])
    again = ["--overlay", tmp_path / "kiln.overlay.yaml"]
    assert run("generate", source, "--out", tmp_path, "--name", "kiln", *again)[0] == 0
