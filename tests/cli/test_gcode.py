import json

import pytest

from shopwright.cli.main import main

SETTINGS = "".join(f"${110 + n}=6000\n${120 + n}=100\n${130 + n}=200\n" for n in range(3))


@pytest.fixture
def gcode(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    (tmp_path / "job.nc").write_text("T1\nG21 M3 S9\nG1 X100 F600\nM2\n")
    (tmp_path / "grbl.txt").write_text(SETTINGS, encoding="utf-8-sig")

    def run(line):
        status = main(["gcode", *line.split()])
        return status, "".join(capsys.readouterr())

    return run


def test_inspect_prints_json(gcode):
    status, text = gcode("inspect job.nc --json --grbl-settings grbl.txt")
    report = json.loads(text)
    assert (status, report["dialect"], report["complete"], report["findings"]) == (
        0,
        "grbl",
        True,
        [],
    )
    assert report["bounds_mm"] == {"min": [0, 0, 0], "max": [100, 0, 0]}
    assert (report["cut_length_mm"], report["rapid_length_mm"], report["time_s"]) == (100, 0, 10.1)
    assert [report["declared"][key] for key in ("time_s", "filament_mm", "nozzle_mm")] == [None] * 3


def test_an_error_finding_exits_1_and_still_reports(gcode):
    status, text = gcode("inspect job.nc --json --travel 200 200 50 --work-offset -50 -50 -10")
    (finding,) = json.loads(text)["findings"]
    assert (status, finding["code"], finding["count"], finding["lines"]) == (
        1,
        "beyond_travel",
        1,
        [3],
    )


def test_a_printer_is_judged_by_its_own_config(gcode, tmp_path):
    (tmp_path / "printer.cfg").write_text(
        "[printer]\nmax_velocity: 9\nmax_accel: 99\n[extruder]\nmax_temp: 250"
    )
    (tmp_path / "hot.gcode").write_text("M109 S260\nG1 X9 E1\nM104 S0\n")
    status, text = gcode("inspect hot.gcode --klipper-settings printer.cfg")
    assert status == 1
    assert "line 1: extruder is set to 260 °C; its limit is 250 °C." in text


@pytest.mark.parametrize(
    ("command", "said", "key"),
    [
        ("inspect", "X 0 to 100", "bounds_mm"),
        ("safety-check", "Errors: 0", "findings"),
        ("estimate-time", "10.1 s", "time_s"),
        ("list-tools", "Tool 1", "tools"),
        ("translate", "Feed in a line to X100 mm", "lines"),
        ("preview", "job.nc.png", "path"),
    ],
)
def test_each_command_answers_in_words_and_in_json(gcode, command, said, key):
    status, text = gcode(f"{command} job.nc --grbl-settings grbl.txt")
    assert (status, said in text) == (0, True)
    assert key in json.loads(gcode(f"{command} job.nc --json")[1])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect missing.nc", "Cannot read missing.nc"),
        ("inspect job.nc --grbl-settings job.nc", "lack $110"),
        ("inspect job.nc --grbl-settings missing.txt", "missing.txt"),
        ("inspect job.nc --grbl-settings grbl.txt --dialect klipper", "do not apply"),
        ("inspect job.nc --max-bed nan", "finite"),
        ("preview job.nc -o job.nc", "must end in .png"),
    ],
)
def test_bad_input_exits_1_with_its_cause(gcode, line, message):
    status, text = gcode(line)
    assert (status, message in text) == (1, True)


def test_the_rapid_speed_comes_from_the_option_or_the_variable(gcode, monkeypatch):
    monkeypatch.setenv("RAPID_SPEED_MM_MIN", "60")
    for option, seconds in ("", 100 + 1 / 200), ("--rapid-speed 120", 50 + 2 / 200):
        _, text = gcode(f"estimate-time job.nc --json {option}")
        assert json.loads(text)["time_s"] == pytest.approx(seconds)
