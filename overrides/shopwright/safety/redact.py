"""Keeps credentials out of results, errors and the log."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

HIDDEN = "<hidden>"

_WORDS = (
    *("passw", "passphrase", "pwd", "secret", "token", "psk", "authorization", "credential"),
    *("api_key", "apikey", "api-key", "private_key", "access_code"),
)
_IN_QUERY = ("key=", "pass=", "auth=")
_SIGNS = (*_WORDS, *_IN_QUERY, "@")
# One look for a stem rules out all the signs that hold it.
_STEMS = {stem: [sign for sign in _SIGNS if stem in sign] for stem in ("pass", "key", "auth")}
_STEMLESS = [sign for sign in _SIGNS if not any(stem in sign for stem in _STEMS)]
_ANY_WORD = "|".join(_WORDS)
_SECRET_KEY = re.compile(_ANY_WORD, re.IGNORECASE)
_SECRET_WHOLE = re.compile(r"(?:passw(?:or)?d|secret|credential|token)s?$", re.IGNORECASE)
# Whole names only: `statuspage_token` and `next_access_token` are credentials.
_PLACE = "(?:page|paging|pagination|continuation|cursor|scroll|skip|delta|resumption)[_-]?"
_ONWARD = rf"(?:next|prev|previous)[_-]?(?:{_PLACE}|(?:sync|forward|backward)[_-]?)?token"
_PAGING = rf"(?:{_ONWARD}|(?:(?:new[_-]?)?start[_-]?)?{_PLACE}token|starting[_-]?token)"
_NO_SECRET = re.compile(rf"confirmation_token|(?i:{_PAGING})")
_SHORTEST = 6  # hiding a shorter secret wherever it occurs would garble ordinary words


def _name(then: str, *others: str, but: str = _PAGING) -> str:
    """A name with one of the words in it. The cheap look for what follows comes first."""
    names = "|".join([rf"[\w.-]*?(?:{_ANY_WORD})[\w.-]*+", *others])
    return rf"(?=[\w.-]{{3,80}}+{then})(?!{but}{then})(?:{names}){then}"


_ASSIGNED = r"[ \t]*+[:=][ \t]*+"
_MEMBER = r"""["']\s*+:\s*+["']"""
# Each is tried only on text with one of its signs, and keeps its first group. They read no
# character more than a few times, so hostile text takes linear time.
_IN_TEXT = [
    (signs, re.compile(pattern, re.IGNORECASE | re.ASCII))
    for signs, pattern in [
        (("@",), r"(://[^/\s:]*+:)[^/\s]+(?=@)"),  # a URL's password
        (("@",), r"(://)[\w-]{20,}+(?=@)"),  # a token in place of its user
        ((*_WORDS, *_IN_QUERY), rf"""([?&]{_name("=", "key", "pass", "auth")})[^&\s"']+"""),
        # A config file's line. There a `page_token` is no place in a list.
        (_WORDS, rf"((?:\A|[\r\n])[ \t#;]*+{_name(_ASSIGNED, but=_ONWARD)})\S[^\r\n]*"),
        (_WORDS, rf"""(["']{_name(_MEMBER)})(?:(?<=")(?:[^"\\\n]|\\.)++|(?<=')[^'\n]++)"""),
    ]
]
_PIECE = 2**15
_SAFE_LINE_END = re.compile(r"""[^\s:"'][ \t\r]*+\n""")  # not between a name and its value


@lru_cache(maxsize=1024)
def _names_secret(key: str) -> bool:
    return bool(_SECRET_KEY.search(key)) and not _NO_SECRET.fullmatch(key)


class Redactor:
    """Hides what looks like a credential, and the `known` ones wherever they stand."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        spellings = {form for s in known for form in (s, unquote(s), quote(s, safe=""))}
        self._known = sorted((s for s in spellings if len(s) >= _SHORTEST), key=len, reverse=True)

    def suspects(self, encoded: str) -> bool:
        """A quick look at JSON text, which spares most results the walk."""
        lowered = encoded.lower()
        possible = [sign for stem, signs in _STEMS.items() if stem in lowered for sign in signs]
        if any(sign in lowered for sign in (*_STEMLESS, *possible)):
            return True
        # JSON spells quotes, backslashes and control characters another way.
        return any(s in encoded or '"' in s or "\\" in s or min(s) < " " for s in self._known)

    def only_known(self, value: Any) -> Any:
        """For commands that a person judges, which could otherwise hide behind a look-alike."""
        if isinstance(value, dict):
            return {self.only_known(name): self.only_known(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.only_known(item) for item in value]
        for secret in self._known if isinstance(value, str) else ():
            value = value.replace(secret, HIDDEN)
        return value

    def __call__(self, value: Any, key: str = "") -> Any:
        is_secret = _names_secret(key)
        if isinstance(value, str):
            return HIDDEN if value and is_secret else self._text(value)
        if isinstance(value, list | tuple):
            return [self(item, key) for item in value]
        # A PIN, or a table of secrets; but not `token_count`, nor the file `token.gcode`.
        is_secret = is_secret and bool(_SECRET_WHOLE.search(key))
        if isinstance(value, dict):
            return {
                self._text(name) if isinstance(name, str) else name: (
                    self(item, key if is_secret else str(name))
                )
                for name, item in value.items()
            }
        return HIDDEN if is_secret and type(value) in (int, float) else value

    def _text(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, HIDDEN)
        if ":" in text or "=" in text or "@" in text:
            return "".join(map(_without_lookalikes, _pieces(text)))
        return text


def _pieces(text: str) -> Iterator[str]:
    """A pattern keeps all other threads waiting while it runs, and with them any stop."""
    start = 0
    while end := _SAFE_LINE_END.search(text, start + _PIECE):
        yield text[start : end.end()]
        start = end.end()
    yield text[start:]


def _without_lookalikes(text: str) -> str:
    lowered = text.lower()
    found = {sign for sign in _SIGNS if sign in lowered}
    for signs, pattern in _IN_TEXT if found else ():
        if not found.isdisjoint(signs):
            text = pattern.sub(lambda match: match[1] + HIDDEN, text)
    return text
