import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from shopwright.cli.simulated import simulated_shop
from shopwright.config import Store, load_config
from shopwright.runtime.errors import ConfigError, InvalidInput
from shopwright.shop.surface import Surface

VORON = '[machines.voron]\nkind = "moonraker"\nurl = "http://voron.local:7125"\n'
MILL = '[machines.mill]\nkind = "ugs"\nurl = "http://mill.local:8081"\n'


@pytest.fixture
def load(tmp_path):
    def loaded(text, encoding="utf-8", **environment):
        (tmp_path / "shopwright.toml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "shopwright.toml", environment)

    return loaded


def test_with_no_file_there_are_no_machines_but_a_named_file_must_exist(tmp_path):
    assert load_config().machines == {}
    with pytest.raises(ConfigError, match=r"typo\.toml"):
        load_config(environment={"SHOPWRIGHT_CONFIG": str(tmp_path / "typo.toml")})


def test_notepads_bom_and_line_ends_change_nothing(load):
    assert load(VORON.replace("\n", "\r\n"), "utf-8-sig").machines == load(VORON).machines


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("folder = []", "unknown key `folder`"),
        (VORON + "apikey = 'x'", "machines.voron: unknown key `apikey`"),
        (VORON + "safety.max_bed_temp = 1", "machines.voron.safety: unknown key `max_bed_temp`"),
        (VORON + "safety.max_bed_temp_to_start = nan", "max_bed_temp_to_start"),
        (VORON + "travel_mm = [1, 2, 3]", "unknown key `travel_mm`"),
        (MILL + "travel_mm = [300, 180]", "machines.mill.travel_mm"),
        (VORON.replace("moonraker", "klipper"), "machines.voron.kind: the kind must be one of"),
        (VORON.replace("http://", ""), "url must look like"),
        (VORON.replace("7125", "port"), "machines.voron"),
        ('[machines.a]\nkind = "ugs"', "missing key `url`"),
        ('folders = ["C:\\Users\\me"]', "single quotes"),
        ('folders = ["C:\\temp\\new"]', "single quotes"),
        ("[machines.a]\nkind = ", "Invalid value"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(ConfigError) as raised:
        load(text)
    assert message in str(raised.value)


def test_the_case_of_a_kind_changes_nothing(load):
    text = VORON + "[defaults.moonraker]\ntimeout_s = 3\n"
    typed = text.replace('"moonraker"', '"Moonraker"').replace(".moonraker", ".MOONRAKER")
    voron = load(typed).machines["voron"]
    assert (voron.kind, voron.timeout_s) == ("moonraker", 3)
    package = '[machines.a]\nkind = "Package:MyApi"\nurl = "http://a.local"'
    assert load(package).machines["a"].kind == "package:MyApi"
    with pytest.raises(ConfigError, match="the same kind"):
        load(text + "[defaults.Moonraker]")


def test_the_demo_takes_defaults_but_none_that_lead_to_a_real_machine(load):
    text = """
        [defaults.moonraker]
        safety.max_bed_temp_to_start = 31
        materials.pla = {bed_temp = 55, nozzle_temp = 205}
        url = "http://voron.invalid"
        camera_url = "http://voron.invalid/webcam"
        [defaults.ugs]
        jogging.step_mm = 7
    """
    with simulated_shop(str(load(text).path)) as config:
        printer, router = config.machines["printer"], config.machines["router"]
    assert (printer.safety.max_bed_temp_to_start, printer.materials["pla"].bed_temp) == (31, 55)
    assert (printer.url.startswith("http://127.0.0.1:"), printer.camera_url) == (True, None)
    assert router.jogging.step_mm == 7


def test_paths_start_at_the_file_or_at_home(load, tmp_path):
    folders = load('folders = ["jobs", "~/shop"]').folders
    assert folders == [tmp_path / "jobs", Path.home() / "shop"]


def test_defaults_apply_to_every_machine_of_a_kind(load):
    shared = "[defaults.moonraker]\ntimeout_s = 3\nsafety.max_bed_temp_to_start = 30\n"
    other = VORON.replace("voron", "ender") + "safety.max_bed_temp_to_start = 50\n"
    machines = load(shared + VORON + other + MILL).machines
    assert [m.timeout_s for m in machines.values()] == [3, 3, 10]
    assert [machines[n].safety.max_bed_temp_to_start for n in ("voron", "ender")] == [30, 50]


def test_variables_override_the_only_machine_of_their_kind(load):
    config = load(VORON + MILL, UGS_PORT="9000")
    assert config.machines["mill"].url == "http://mill.local:9000"
    assert config.sources["machines.mill.url"] == "UGS_PORT"


def test_variables_define_a_machine_if_there_is_none(load):
    config = load("", UGS_HOST="10.0.0.9", LIGHTBURN_PRODUCT="MillMage", LIGHTBURN_SECRET="s")
    assert {name: (m.kind, m.url) for name, m in config.machines.items()} == {
        "router": ("ugs", "http://10.0.0.9:8080"),
        "laser": ("millmage", "http://localhost:19521"),
    }


def test_variables_never_guess_between_machines(load):
    with pytest.raises(ConfigError, match="UGS_HOST could mean any of mill, lathe"):
        load(MILL + MILL.replace("mill", "lathe"), UGS_HOST="a")


def test_two_names_for_one_machine_share_its_lock(load):
    tables = (
        f'[machines.{name}]\nkind = "ugs"\nurl = "{url}"\n'
        for name, url in zip(
            "abc", ["http://LOCALHOST", "http://127.0.0.1:80/", "http://other"], strict=True
        )
    )
    a, b, c = (machine.key for machine in load("".join(tables)).machines.values())
    assert a == b != c


def test_settings_do_not_print_their_secrets(load):
    assert "hunter2" not in repr(load(VORON + "api_key = 'hunter2'"))


def test_a_store_is_private_and_a_failed_edit_changes_nothing(tmp_path):
    store = Store(tmp_path / "secrets.json")
    with store.edit() as secrets:
        secrets["a"] = 1
    with pytest.raises(ZeroDivisionError), store.edit() as secrets:
        secrets["a"] = secrets.pop("a") / 0
    assert store.read() == {"a": 1}
    assert sys.platform == "win32" or store.path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("content", ['{"version": 1, "a": ', '{"version": 2}'])
def test_a_store_that_cannot_be_read_is_never_replaced(tmp_path, content):
    (path := tmp_path / "secrets.json").write_text(content)
    with pytest.raises(ConfigError, match=r"secrets\.json"), Store(path).edit():
        pass
    assert path.read_text() == content


def test_a_machine_that_variables_define_has_its_kinds_defaults(load):
    config = load("[defaults.ugs]\ntravel_mm = [300, 180, 45]\n", UGS_HOST="mill.local")
    router = config.machines["router"]
    assert (router.url, router.travel_mm) == ("http://mill.local:8080", (300, 180, 45))


@pytest.mark.parametrize(
    ("only", "url"), [("ugs", "http://localhost:8080"), ("lightburn", "http://localhost:19520")]
)
def test_a_drop_in_has_the_replaced_systems_usual_machine(load, only, url):
    """Only the settings are looked at: nothing is sent to these ports."""
    config = load(f"{VORON}[defaults.{only}]\ntimeout_s = 3\n")
    ((_, machine),) = Surface(config=config, only=(only,), prefix=False).machines
    assert (machine.kind, machine.url, machine.timeout_s) == (only, url, 3)
    assert [machine.name for _, machine in Surface(config=config).machines] == ["voron"]


def test_no_usual_machine_stands_beside_a_configured_one(load):
    millmage = MILL.replace('"ugs"', '"millmage"')
    for text, only in ((MILL, "ugs"), (millmage, "lightburn")):
        assert list(Surface(config=load(text), only=(only,)).config.machines) == ["mill"]
    with pytest.raises(InvalidInput, match="No printer machine"):
        _ = Surface(config=load(MILL), only=("printer",)).machines


@pytest.mark.parametrize("prefix", [True, False])
def test_all_tools_lists_each_operation_once(load, prefix):
    config = load('[machines.titles]\nkind = "lumit"\n')
    surface = Surface(config=config, only=("lumit",), all_tools=True, prefix=prefix)
    operations = [tool.operation for _, tool in surface.tools.values() if tool.operation]
    assert len(operations) == len(set(operations)) == 48


def test_a_store_is_read_and_changed_at_the_same_time(shop_home):
    store = Store(shop_home / "count.json")

    def read_or_count(number):
        if number % 4:
            return store.read()
        with store.edit() as stored:
            stored["count"] = stored.get("count", 0) + 1
        return None

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(read_or_count, range(120)))
    assert store.read() == {"count": 30}
