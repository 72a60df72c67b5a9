"""Finds the secrets in a key file: dotenv, shell, INI, TOML, YAML, JSON, PEM or a bare token."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..core import paths
from .values import credentials_in, secret_parts, tokens_in

Replace = Callable[[str, str], str]  # Takes a secret's name and its text, and gives the new text.

_BLOCK = r"-----BEGIN [A-Z0-9 ]{1,40}-----[^-]*(?:-(?!----)[^-]*)*-----END [A-Z0-9 ]{1,40}-----"
_DOUBLE_QUOTED = r'"(?:[^"\\]|\\[\s\S])*"'
_QUOTED = (
    rf'''(?:"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|{_DOUBLE_QUOTED}|'[^']*'|`[^`]*`)(?![^\s,;#])'''
)
# An assignment, or else the rest of a line. In a comment, a colon is no assignment.
_STATEMENT = (
    r"""(?P<head>[ \t]*(?:(?P<comment>[#;]+)[ \t]*|- )?(?:(?:export|set|ENV)[ \t]+)?["']?"""
    r"""(?P<name>[\w.:/@$-]{1,120})["']?[ \t]*(?:=|(?(comment)=|:(?=\s)))[ \t]*)"""
    rf"(?P<value>{_BLOCK}|{_QUOTED}|[^\r\n]*)|(?P<other>{_BLOCK}|[^\r\n]+)"
)
# Files that have no assignments, each with the place of its passwords.
_PASSWORD_FIELDS = {
    ".netrc": r"(\bpassword\s+)(\S+)",
    ".pgpass": r"(?m)^((?:[^:\r\n]*:){4})([^\r\n]+)",
    ".htpasswd": r"(?m)^([^:\r\n]*:)([^\r\n]+)",
}


def secrets_in(path: str, text: str, is_key_file: bool = True) -> dict[str, str]:
    """Returns each secret under the name `path:NAME`."""
    found: dict[str, str] = {}

    def collect(name: str, secret: str) -> str:
        key = f"{path}:{name}"
        found[f"{key}.{len(found)}" if key in found else key] = secret
        return secret

    rewritten(path, text, collect, is_key_file)
    return found


def rewritten(path: str, text: str, replace: Replace, is_key_file: bool = True) -> str:
    """Returns the file with each secret replaced, and all else as it was."""
    if field := _PASSWORD_FIELDS.get(paths.name_of(path)):
        return re.sub(field, lambda found: found[1] + replace("password", found[2]), text)
    return _Rewriter(replace, is_key_file).whole(text)


class _Rewriter:
    def __init__(self, replace: Replace, is_key_file: bool) -> None:
        """In a key file any value may be a secret. In other files its name has to say so."""
        self._replace = replace
        self._is_key_file = is_key_file

    def whole(self, text: str) -> str:
        return self._json(text) if _is_json(text) else re.sub(_STATEMENT, self._statement, text)

    def _json(self, text: str) -> str:
        name = ""

        def string(found: re.Match[str]) -> str:
            nonlocal name
            if found[2]:
                name = found[1][1:-1]
                return found[0]
            return f'"{self._value(name, found[1][1:-1])}"'

        return re.sub(rf"({_DOUBLE_QUOTED})(\s*:)?", string, text)

    def _statement(self, found: re.Match[str]) -> str:
        head, name, value = found["head"], found["name"], found["value"]
        is_base64 = head and not value.strip("= ") and tokens_in(name) and "_" not in name
        if not head or is_base64:
            return self._other_line(found[0])
        for quote in ('"""', "'''", '"', "'", "`"):
            if len(value) >= 2 * len(quote) and value.startswith(quote) and value.endswith(quote):
                inner = value[len(quote) : -len(quote)]
                return head + quote + self._value(name, inner) + quote
        bare = value.partition(" #")[0].partition("\t#")[0].rstrip()
        if bare.startswith("# "):
            bare = ""
        return head + self._value(name, bare) + self._other_line(value[len(bare) :])

    def _other_line(self, line: str) -> str:
        """It is a secret on a line of its own, or else a comment, a heading or a shell command."""
        word = line.strip()
        is_command = word.replace("_", "").isalpha() and "_" in word
        if word.startswith(("#", ";", "[")) or is_command:
            tokens = tokens_in(word) if self._is_key_file else []
            return self._replaced("comment", line, credentials_in(word) + tokens)
        return line.replace(word, self._value("line", word)) if word else line

    def _value(self, name: str, value: str) -> str:
        if _is_json(value):
            return self._json(value)
        if "-----BEGIN " in value and "-----END " in value:
            blocks = re.findall(_BLOCK, value)
            return self._replaced(name, value, [b for b in blocks if "PRIVATE KEY" in b[:60]])
        return self._replaced(name, value, secret_parts(name, value, self._is_key_file))

    def _replaced(self, name: str, text: str, secrets: list[str]) -> str:
        for secret in sorted(secrets, key=len, reverse=True):
            # A password can also be the user's name, which comes first in a URL.
            in_url = f":{secret}@"
            if in_url in text:
                text = text.replace(in_url, f":{self._replace(name, secret)}@")
            elif secret in text:
                text = text.replace(secret, self._replace(name, secret))
        return text


def _is_json(text: str) -> bool:
    return "".join(text[:200].split()).startswith(('{"', '["', '[{"'))
