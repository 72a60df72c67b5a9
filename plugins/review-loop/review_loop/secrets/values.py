"""Tells a secret from a setting, by a variable's name and the shape of its value.

An app has to start with stand-ins for its secrets, and masking a common word would garble all that
we show. So a port, a host name or a flag is no secret, and of a URL only the credentials are.
"""

from __future__ import annotations

import re

_SECRET_WORDS = tuple(
    """key keys token secret secrets pass password passwd pw pwd phrase mnemonic credential
    credentials salt pepper dsn signature""".split()
)
_SECRET_LAST_WORDS = ("auth", "authorization", "cookie", "private", "pin", "hash")
# A name that ends so says something about a secret, as TOKEN_HEADER does.
_ABOUT_A_SECRET = tuple(
    """url uri endpoint name type method header prefix algorithm length size limit ttl timeout
    expiry expiration lifetime seconds minutes hours days enabled provider backend id""".split()
)
_PLACES = tuple("host hosts hostname port domain path file dir folder sock socket".split())
_SETTINGS = tuple(
    """user email from db database schema env environment mode level region zone tz lang locale
    driver engine module class settings model version bucket format options origins""".split()
)
# Flags, and the passwords that every tutorial has.
_COMMON_WORDS = set(
    """true false yes no on off none null required optional enabled disabled default password
    secret changeme postgres mysql mongodb redis root admin guest test testing example dev
    development production local localhost docker minioadmin""".split()
)
# `scheme://user:PASSWORD@host`, `password=PASSWORD` in a query or connection string, or a header.
_CREDENTIAL = (
    r"(?i)://[^/:@\s]*:([^\s@]+(?:@[^\s@/,]+)*)@"
    r"|(?:^|[?&; ])[\w-]{0,40}(?:password|pwd|token|key|secret|sig) ?= ?([^&;\s]+)"
    r"|\b(?:basic|bearer) ([\w+/=.-]{16,})"
)
_REFERENCE = r"\$\{\w+\}|^\$[A-Z_]+$|^\$\(.*\)$"


def credentials_in(value: str) -> list[str]:
    if not any(sign in value.lower() for sign in ("://", "=", "basic ", "bearer ")):
        return []  # Most hooks are spared compiling the pattern.
    return ["".join(groups) for groups in re.findall(_CREDENTIAL, value)]


def secret_parts(name: str, value: str, in_key_file: bool = False) -> list[str]:
    """The whole value, some pieces of it, or nothing. In a key file any name may hold a secret."""
    words = _words(name)
    is_named_secret = any(word.endswith(_SECRET_WORDS) for word in words)
    is_named_secret = is_named_secret or words[-1] in _SECRET_LAST_WORDS
    if not (is_named_secret or in_key_file):
        parts = credentials_in(value)
    elif "://" in value:
        parts = credentials_in(value) + _tokens_in_url(value, "webhook" in words)
    elif words[-1].endswith(_PLACES) or _is_path(value):
        parts = credentials_in(value)
    elif words[-1].endswith(_ABOUT_A_SECRET) or words[-2:] == ["expires", "in"]:
        parts = credentials_in(value) + tokens_in(value)
    elif is_named_secret or not (words[-1].endswith(_SETTINGS) or _reads_as_a_setting(value)):
        parts = [value]
    else:
        parts = credentials_in(value) + tokens_in(value)
    literals = [piece for part in parts for piece in _without_references(part)]
    return [literal for literal in dict.fromkeys(literals) if not _is_common(literal)]


def tokens_in(text: str) -> list[str]:
    """The words that no person chose: those that are very long, or mix letters with digits."""
    tokens = []
    for word in re.findall(r"[\w+-]{12,}", text):
        changes = sum(a.isdigit() != b.isdigit() for a, b in zip(word, word[1:]))
        longest = max(map(len, word.replace("_", "-").split("-")))
        if changes >= 4 or longest >= 20:
            tokens.append(word)
    return tokens


def _words(name: str) -> list[str]:
    """Splits DB_PASSWORD, `db.password` and `dbPassword` alike. Digits are left out."""
    spaced = ""
    for before, letter in zip(" " + name, name):
        if before.islower() and letter.isupper():
            spaced += " "
        spaced += letter if letter.isalpha() else " "
    return spaced.lower().split() or [""]


def _tokens_in_url(url: str, is_webhook: bool) -> list[str]:
    scheme, _, rest = url.partition("://")
    authority, _, path = rest.partition("/")
    user = authority.rpartition("@")[0].partition(":")[0]
    tokens = tokens_in(f"{scheme} {user} {path}")
    if len(user) >= 12 and ":" not in authority.rpartition("@")[0]:
        tokens.append(user)  # With no password beside it, it is the credential.
    last_step = path.rpartition("/")[2]
    if is_webhook and len(last_step) >= 12:
        tokens.append(last_step)
    return tokens


def _is_path(value: str) -> bool:
    if value.startswith(("./", "../", "~/")) or value.endswith((".json", ".pem", ".key")):
        return True
    is_base64 = value.replace("/", "").replace("+", "").rstrip("=").isalnum()
    could_be_a_key = is_base64 and not value.islower() and tokens_in(value.replace("/", ""))
    return value.startswith("/") and not could_be_a_key


def _reads_as_a_setting(value: str) -> bool:
    """For a name that says nothing: a number, a word, a phrase, an address or a list."""
    if " " in value or len(value) < 8 or value.replace(".", "").replace(":", "").isdigit():
        return True
    if value.islower() and any(mark in value for mark in ".:,/"):
        return True
    return len(value) < (16 if value.isalpha() else 12) and not any(map(str.isdigit, value))


def _without_references(part: str) -> list[str]:
    return re.split(_REFERENCE, part) if "$" in part else [part]


def _is_common(text: str) -> bool:
    is_small_number = text.isdigit() and len(text) < 6
    return is_small_number or text.lower() in _COMMON_WORDS or not text.strip(" \t\"'|>-_.:/{}[]")
