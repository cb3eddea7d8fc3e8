import json
import time

import pytest

from shopwright.safety.redact import Redactor

redact = Redactor(["kn0wn/key", "pass%20word", "abc", ""])


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://admin:{}@camera/live",
        "rtsp://me@example.org:{}@camera/live",
        "http://:{}@host",
        "http://camera/snap?user=a&pwd={}&size=2",
        "http://camera/snap?access_token={}",
        "http://camera/snap?KEY={}",
        "[mqtt]\r\nusername: pi\r\npassword: {}\r\nport: 1883",
        "[bot]\n#bot_token = {}\nchat: 1",
        "Authorization: {}",
        "wifi.psk={}",
        'The reply was {{"user": "pi", "apiKey": "{}", "port": 80}}',
        "{{'password': '{}', 'user': 'pi'}}",
    ],
)
def test_a_credential_in_text_is_hidden_and_the_rest_kept(text):
    assert redact(text.format("s3cr@t")) == text.format("<hidden>")
    assert Redactor().suspects(json.dumps(text.format("s3cr@t")))


def test_a_token_in_place_of_a_user_is_hidden():
    assert redact(f"https://ghp_{'a' * 36}@host/repo") == "https://<hidden>@host/repo"


@pytest.mark.parametrize(
    "value",
    [
        "ssh://git@host/repo",
        "http://printer.local:7125/a@b",
        "No request has this token: call again.",
        "G1 X10 ; abc",
        {"confirmation_token": "0123", "token_count": 3, "has_password": True, "password": ""},
        {"token.gcode": {"state": "complete", "size": 5}},
    ],
)
def test_ordinary_values_stay(value):
    assert redact(value) == value


def places(name, value):
    return [{name: value}, f"https://host/jobs?{name}={value}&n=2", json.dumps({name: value})]


PAGING = """next_token NextToken pageToken page_token nextPageToken prevPageToken nextSyncToken
continuationToken NextContinuationToken pagination_token nextForwardToken skiptoken page-token
startPageToken newStartPageToken resumptionToken StartingToken"""
CREDENTIALS = """token access_token refresh_token page_access_token statuspage_token fb_page_token
next_access_token next_token_secret nextAuthToken sync_token next_password page_tokens"""


@pytest.mark.parametrize("name", PAGING.split())
def test_a_place_in_a_list_is_no_secret(name):
    assert redact(places(name, "CgQ4")) == places(name, "CgQ4")
    assert redact({name: 20}) == {name: 20}
    assert redact(places(name, "kn0wn/key")) == places(name, "<hidden>")
    assert redact({"secrets": {name: "CgQ4"}}) == {"secrets": {name: "<hidden>"}}


@pytest.mark.parametrize("name", CREDENTIALS.split())
def test_a_credential_that_is_named_much_like_one_stays_hidden(name):
    assert redact(places(name, "CgQ4")) == places(name, "<hidden>")


def test_a_link_to_the_next_page_loses_only_its_credential():
    link = "https://host/jobs?pageToken=CgQ4&access_token={}"
    assert redact(link.format("s3cr3t")) == link.format("<hidden>")
    assert redact("next_token: a\nPAGE_TOKEN=b") == "next_token: a\nPAGE_TOKEN=<hidden>"


def test_a_secret_member_is_hidden_whatever_its_shape():
    given = {"a": [{"API_KEY": "k", "password": 123456}], "secrets": {"mqtt": {"pi": ("p",)}}}
    assert redact(given) == {
        "a": [{"API_KEY": "<hidden>", "password": "<hidden>"}],
        "secrets": {"mqtt": {"pi": ["<hidden>"]}},
    }


@pytest.mark.parametrize("spelling", ["kn0wn/key", "kn0wn%2Fkey", "pass word", "pass%20word"])
def test_a_known_secret_is_hidden_wherever_it_stands(spelling):
    given = {f"a{spelling}": [f"b{spelling}c"]}
    assert redact(given) == redact.only_known(given) == {"a<hidden>": ["b<hidden>c"]}
    assert redact.suspects(json.dumps(given))


def test_ten_megabytes_of_hostile_text_do_not_hang_it():
    units = ["://a:", "://" + "a" * 5000, "&", "&token", " ", "\n \t#", "token", '"token":', "\\"]
    text = "@ " + "\n".join(unit * (10**6 // len(unit)) for unit in [*units, '"pwd":"\\'])
    started = time.process_time()
    assert redact(text + "\npassword: s3cr3t").endswith("\npassword: <hidden>")
    assert time.process_time() - started < 20  # quadratic time would be hours


@pytest.mark.parametrize("secret", ['"password"\n :\r\n\n "hunter2"', "password: hunter2"])
def test_a_long_text_hides_a_secret_wherever_its_pieces_meet(secret):
    for length in range(2**15 - 30, 2**15 + 5):
        text = "x" * length + f"\n{secret}\nend\n"
        assert redact(text) == text.replace("hunter2", "<hidden>")
