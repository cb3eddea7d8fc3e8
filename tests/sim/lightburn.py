"""Talks to the LightBurn simulator by plain HTTP, at the time of a known token."""

import json
from contextlib import contextmanager

import httpx2

from shopwright.sim import serve
from shopwright.sim.lightburn import LightBurnSimulator
from tests.sim.contract import assert_fits_event

SECRET = "shopwright-test-secret"
NOW = 1_800_000_000
# printf 30000000 | openssl dgst -sha256 -hmac shopwright-test-secret
TOKEN = "41395e5000873183c37bbdf4185fa2fa2f1cb34d59bec124b4953c72d37fc5e1"
SIGNED = {"Authorization": f"Bearer {TOKEN}"}


@contextmanager
def running(product="lightburn", **options):
    sim = LightBurnSimulator(product, SECRET, **options)
    sim.clock = lambda: NOW
    sim.tick_s = 0.02  # on Windows, a sleep below 16 ms may take no time
    sim.import_delay_s = 0
    with (
        serve(sim) as url,
        httpx2.Client(base_url=url, headers=SIGNED, trust_env=False, verify=False) as http,
    ):
        yield sim, http


@contextmanager
def listening(http):
    """Yields the (name, payload) of each event from now on, held to the spec."""

    def events(lines):
        for line in lines:
            if line.startswith("event: "):
                name, payload = line.removeprefix("event: "), json.loads(next(lines)[6:])
                assert_fits_event("lightburn", name, payload)
                yield name, payload

    with http.stream("GET", "/api/events") as response:
        lines = response.iter_lines()
        assert next(lines) == ":connected"
        yield events(lines)


def first(events, wanted):
    return next(payload for name, payload in events if name == wanted)
