"""Stand-ins for secrets. Each has the real one's shape, so that an app which checks it starts."""

from __future__ import annotations

import base64
import re
import textwrap
from collections.abc import Mapping

from ..core.records import digest
from ..text.safe import decode_saved, encode_like
from . import key_files
from .masking import SHORTEST_RUN, is_secret
from .values import secret_parts

# What libraries look for at the start of a key, such as `sk_test_` or `base64:`.
_PREFIX = r"^(?:[a-z]{2,5}_(?:live_|test_)?|sk-|xox[a-z]-|base64:|0x|AC(?=[0-9a-f]{32}))(?=.{16})"
_KEPT_OR_REPLACED = rf"({_PREFIX}|\\.|%[0-9A-F]{{2}}|[\s\"'`+/=:._-])|."

# Object identifiers, as DER.
_RSA = bytes.fromhex("06092a864886f70d010101")
_ELLIPTIC_CURVE = bytes.fromhex("06072a8648ce3d0201")
_P256 = bytes.fromhex("06082a8648ce3d030107")
_ED25519 = bytes.fromhex("06032b6570")
_INTEGER, _OCTETS, _SEQUENCE, _PARAMETERS = 0x02, 0x04, 0x30, 0xA0


def of(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The key files that hold a secret, rewritten. One secret gets one stand-in in all of them."""
    given: dict[str, str] = {}

    def stand_in(name: str, secret: str) -> str:
        # It is not derived from the secret, or a guess at that could be tested against it.
        return given.setdefault(secret, _stand_in(secret, digest(name, len(given))))

    texts = {path: decode_saved(data) for path, data in sorted(files.items())}
    rewritten = {path: key_files.rewritten(path, text, stand_in) for path, text in texts.items()}
    replaced = {}
    for path, text in rewritten.items():
        for secret in given:
            if len(secret) >= SHORTEST_RUN:  # It may stand under a harmless name as well.
                text = text.replace(secret, given[secret])
        if "\0" in text:
            replaced[path] = b""  # A binary store of keys.
        elif text != texts[path]:
            replaced[path] = encode_like(text, files[path])
    return replaced


def of_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that are withheld from a model, each with stand-ins for its secrets."""
    replaced = {}
    for name, value in variables.items():
        if is_secret(name, value):
            for secret in secret_parts(name, value, in_key_file=True):
                value = value.replace(secret, _stand_in(secret, name))
            replaced[name] = value
    return replaced


def _stand_in(secret: str, seed: str) -> str:
    if secret.startswith("-----BEGIN ") and secret.count("-----") == 4:
        return _private_key(secret, seed)

    def character(found: re.Match[str]) -> str:
        if found[1]:
            return found[1]
        if secret.startswith("=", found.end()):
            return "A"  # Strict readers of base64 want the last bits to be zero.
        alphabet = "123456789" if found[0].isdigit() else "abcdef"
        chosen = alphabet[int(digest(seed, found.start()), 16) % len(alphabet)]
        return chosen.upper() if found[0].isupper() else chosen

    return re.sub(_KEPT_OR_REPLACED, character, secret)


def _private_key(block: str, seed: str) -> str:
    _, begin, body, end, _ = block.split("-----")
    lines = body.replace("\\n", " ").replace("\\r", " ").split()
    key = _key_of_the_same_kind(begin.removeprefix("BEGIN "), "".join(lines))
    if key is None:
        body = _stand_in(body, seed)
    else:
        separator = body[: body.index(lines[0])]
        new_lines = textwrap.wrap(base64.b64encode(key).decode(), 64)
        body = (
            separator + separator.join(new_lines) + body[body.rindex(lines[-1]) + len(lines[-1]) :]
        )
    return "-----".join(["", begin, body, end, ""])


def _key_of_the_same_kind(label: str, encoded: str) -> bytes | None:
    """Returns a key that libraries load, and that is no secret, since anyone can work it out."""
    try:
        start = base64.b64decode(encoded[:48], validate=True)
    except ValueError:
        return None  # It is encrypted, or no key at all.
    scalar = _der(_OCTETS, bytes(range(1, 33)))
    if label == "RSA PRIVATE KEY" and start:
        return _rsa_key()
    if label == "EC PRIVATE KEY" and start:
        return _der(_SEQUENCE, _integer(1) + scalar + _der(_PARAMETERS, _P256))
    kinds = {
        _RSA: (b"\x05\x00", _rsa_key()),
        _ELLIPTIC_CURVE: (_P256, _der(_SEQUENCE, _integer(1) + scalar)),
        _ED25519: (b"", scalar),
    }
    for algorithm, (parameters, key) in kinds.items():
        if label == "PRIVATE KEY" and algorithm in start:  # This is PKCS #8.
            described = _der(_SEQUENCE, algorithm + parameters)
            return _der(_SEQUENCE, _integer(0) + described + _der(_OCTETS, key))
    return None


def _rsa_key() -> bytes:
    p, q = (15 << 1020) + 1627, (13 << 1020) + 1125  # Two primes, whose product has 2048 bits.
    public = 65537
    private = pow(public, -1, (p - 1) * (q - 1))
    numbers = (0, p * q, public, private, p, q, private % (p - 1), private % (q - 1), pow(q, -1, p))
    return _der(_SEQUENCE, b"".join(map(_integer, numbers)))


def _integer(number: int) -> bytes:
    return _der(_INTEGER, number.to_bytes(number.bit_length() // 8 + 1, "big"))


def _der(tag: int, content: bytes) -> bytes:
    if len(content) < 0x80:
        return bytes([tag, len(content)]) + content
    length = len(content).to_bytes((len(content).bit_length() + 7) // 8, "big")
    return bytes([tag, 0x80 + len(length)]) + length + content
