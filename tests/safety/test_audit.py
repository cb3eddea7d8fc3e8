import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from shopwright.safety.audit import AuditLog
from shopwright.safety.redact import Redactor
from shopwright.sim.ugs import UgsSimulator
from tests.assistant import Person, open_shop

redact = Redactor(["hunter2!"])


def numbers(log):
    return [entry["n"] for entry in log.newest_first()]


def test_rotation_keeps_the_newest_entries_in_five_files(shop_home):
    log = AuditLog(shop_home, max_bytes=500)
    for number in range(205):
        log.write({"n": number}, redact)
    kept = numbers(log)
    assert kept == list(range(204, 204 - len(kept), -1))
    sizes = [path.stat().st_size for path in shop_home.glob("audit*.jsonl")]
    assert len(sizes) == 5
    assert 2000 < sum(sizes) < 2800


def test_parallel_writers_lose_and_mix_nothing_across_a_rotation(shop_home):
    def write(number):
        AuditLog(shop_home, max_bytes=8000).write({"n": number}, redact)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(400)))
    assert sorted(numbers(AuditLog(shop_home))) == list(range(400))


def test_a_log_that_is_open_in_a_viewer_keeps_its_history(shop_home):
    log = AuditLog(shop_home, max_bytes=500)
    for number in range(20):
        log.write({"n": number}, redact)
    with log.paths[0].open("rb"):  # Windows cannot rotate it meanwhile
        for number in range(20, 35):
            log.write({"n": number}, redact)
    assert numbers(log) == list(range(34, -1, -1))


def test_a_line_cut_by_a_crash_costs_no_other(shop_home):
    log = AuditLog(shop_home)
    log.write({"n": 1}, redact)
    with log.paths[0].open("ab") as file:
        file.write(b'7\n{"n": 2, "to\xff')
    log.write({"n": 3}, redact)
    assert numbers(log) == [3, 1]


def test_secrets_and_bulk_stay_out(shop_home):
    deep = []
    for _ in range(5000):
        deep = [deep]
    arguments = {
        "password": "swordfish",
        "content": "x" * 295 + "hunter2!" + "y" * 10**7,
        "points": list(range(1000)),
        "raw": b"hunter2!",
        "deep": deep,
    }
    log = AuditLog(shop_home)
    log.write({"arguments": arguments}, redact)
    log.write({"tool": "wide", "arguments": {"a": [[["z" * 300] * 20] * 20] * 20}}, redact)
    text = log.paths[0].read_text()
    assert len(text) < 20_000
    assert "swordfish" not in text
    assert "hunte" not in text
    wide, first = log.newest_first()
    assert wide["tool"] == "wide"
    assert first["arguments"]["points"] == "(1,000 items)"
    assert first["arguments"]["content"].endswith("(10,000,303 characters)")
    assert os.name == "nt" or log.paths[0].stat().st_mode & 0o777 == 0o600


def test_a_log_that_cannot_be_written_only_warns(shop_home, caplog):
    (shop_home / "audit.jsonl").mkdir(parents=True)
    AuditLog(shop_home).write({"n": 1}, redact)
    assert "Cannot write the audit log" in caplog.text


@pytest.mark.anyio
async def test_each_call_is_logged_with_its_decision(tmp_path, shop_home):
    person = Person()
    machines = {"mill": UgsSimulator(speed=0)}
    async with open_shop(tmp_path, machines, person=person, mode="legacy") as call:
        await call("api_call", operation="ugs.status.get")
        for content, person.approves in [("G0", True), ("G1", True), ("G2", False)]:
            await call("shop_save_file", path="a.nc", content=content)
    entries = list(AuditLog(shop_home).newest_first())[::-1]
    keys = ("tool", "machine", "effect", "decision", "outcome")
    assert [tuple(entry[key] for key in keys) for entry in entries] == [
        ("ugs.status.get", "mill", "read", "allowed", "ok"),
        ("shop_save_file", None, "edit", "allowed", "ok"),
        ("shop_save_file", None, "destroy", "approved", "ok"),
        ("shop_save_file", None, "destroy", "refused", "Refused"),
    ]
    assert entries[2]["arguments"] == {"path": "a.nc", "content": "G1"}
    assert all(entry["duration_ms"] > 0 for entry in entries)
