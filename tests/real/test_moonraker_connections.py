"""Logins and feeds while real Moonraker and Klipper come and go. Each test spoils its rig."""

import pytest

from shopwright.printer import Moonraker
from shopwright.runtime.errors import Unauthorized
from shopwright.shop import Shop
from tests.assistant import write_config
from tests.printer.scenarios import first
from tests.real.rig import running_rig


def until(feed, state):
    first(feed, lambda status: status.webhooks.state == state)


def test_a_subscription_tells_of_a_restart_that_fails():
    with running_rig() as rig, Moonraker(rig.url) as printer:
        sound = (config := rig.config / "printer.cfg").read_text()
        with printer.subscribe({"webhooks": ["state"]}) as feed:
            for text, state in ((f"{sound}\n[nonsense]\n", "error"), (sound, "ready")):
                config.write_text(text)
                printer.printer.restart()
                until(feed, "disconnected")
                until(feed, state)


def test_a_logged_in_feed_outlives_moonraker_and_a_klipper_that_never_came_is_a_state(tmp_path):
    with running_rig(moonraker={"authorization": {"force_logins": True}}) as rig:
        rig.request("POST", "/access/user", username="maker", password="secret")
        login = {"username": "maker", "password": "secret"}
        with Moonraker(rig.url, **login) as printer, printer.notifications({"fan": None}) as feed:
            rig.processes[0].kill()
            first(feed, lambda event: event.name == "notify_klippy_disconnected")
            printer.server.restart()
            first(feed, lambda event: event.name == "reconnected")
        machine = {"kind": "moonraker", "url": rig.url, **login}
        with Shop.load(write_config(tmp_path, {"p": machine})) as shop:
            assert shop.printers["p"].status().klipper_state == "disconnected"


def test_a_wrong_password_does_not_lock_this_computer_out():
    with running_rig(moonraker={"authorization": {"max_login_attempts": 2}}) as rig:
        rig.request("POST", "/access/user", username="maker", password="right")
        with Moonraker(rig.url, username="maker", password="wrong") as printer:
            for _ in range(3):
                with pytest.raises(Unauthorized, match="Invalid Password"):
                    printer.server.info()
        with Moonraker(rig.url, username="maker", password="right") as printer:
            assert printer.access.current_user().username == "maker"
