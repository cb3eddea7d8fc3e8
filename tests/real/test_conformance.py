"""The official conformance suite's scenarios that fit any server, against the demo shop.

Its other scenarios call test tools of fixed names, or need optional capabilities.
"""

import json

import pytest

from tests.real.node import npm_program
from tests.server.http_shop import serve_command

TOKEN = "for-the-conformance-suite"
# Each scenario, with those of its checks that this server cannot meet.
SCENARIOS = {
    "server-initialize": set(),
    "server-session-lifecycle": set(),
    "ping": set(),
    "tools-list": set(),
    "resources-list": set(),
    "prompts-list": set(),
    "server-sse-multiple-streams": set(),
    "dns-rebinding-protection": set(),
    "http-header-validation": set(),
    "sep-2164-resource-not-found": set(),
    "input-required-result-unsupported-methods": set(),
    "caching": set(),
    # These call test tools that only the suite's own server has.
    "server-stateless": {
        "sep-2575-http-server-no-independent-requests-on-stream",
        "sep-2575-server-no-log-without-loglevel",
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-missing-capability-http-400",
        "sep-2575-server-sends-tools-list-changed-on-subscription",
        "sep-2575-server-sends-prompts-list-changed-on-subscription",
    },
}
NEED_SESSIONS = {"server-session-lifecycle", "server-sse-multiple-streams"}


@pytest.fixture(scope="module")
def conformance():
    return npm_program("@modelcontextprotocol/conformance", "0.2.0-alpha.12", "conformance")


@pytest.mark.parametrize("stateless", [False, True])
def test_the_scenarios_that_fit_any_server_pass(conformance, tmp_path, stateless):
    (config := tmp_path / "shopwright.toml").write_text("http.messages_per_minute = 10000\n")
    options = ["--demo", "--config", config, "--token", TOKEN, *["--stateless"] * stateless]
    faults = {}
    with serve_command(*options) as url:
        for scenario, unmet in SCENARIOS.items():
            if stateless and scenario in NEED_SESSIONS:
                continue
            where = ["--url", f"{url}/{TOKEN}", "--output-dir", tmp_path / scenario]
            finished = conformance("server", "--scenario", scenario, *where)
            reports = list((tmp_path / scenario).rglob("checks.json"))
            assert reports, finished.stdout + finished.stderr
            checks = json.loads(reports[0].read_text())
            passed = sum(check["status"] == "SUCCESS" for check in checks)
            failed = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
            print(f"{scenario}: {passed} of {passed + len(failed)} checks")
            assert passed, scenario
            faults |= {c["id"]: c.get("errorMessage") for c in failed if c["id"] not in unmet}
    assert faults == {}
