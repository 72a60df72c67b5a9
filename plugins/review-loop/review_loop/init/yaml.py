"""Reads as much of YAML as CI files use, since Python has no reader. Every scalar is a string."""

from __future__ import annotations

import re
import textwrap
from typing import Any

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
_KEY = re.compile(rf"""({_QUOTED}|[^\s"'\[{{#](?:(?! #).)*?) *:(?:\s+|$)""")
_FLOW_TOKEN = re.compile(rf"{_QUOTED}|[\[\]{{}}]|[^\s\[\]{{}},:](?:[^\[\]{{}},:]|:(?=\S))*")
_BEFORE_COMMENT = re.compile(rf"(?:(?:^|(?<=[\s\[{{,]))(?:{_QUOTED})|\S|\s(?!#))*")


def parse(text: str) -> Any:
    """Raises ValueError, with the number of the first line that it cannot read."""
    reader = _Reader(text.splitlines())
    document = reader.node(-1)
    if reader.peek()[1]:
        raise ValueError(reader.at + 1)
    return document


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.at = 0
        self.anchors: dict[str, Any] = {}

    def peek(self) -> tuple[int, str]:
        """Returns the indentation and the text of the next line that says something."""
        while self.at < len(self.lines):
            line = self.lines[self.at]
            if line.strip() not in ("", "---", "...") and not line.lstrip().startswith("#"):
                return _indentation(line), line.strip()
            self.at += 1
        return -1, ""

    def node(self, parent: int, follows_key: bool = False) -> Any:
        indent, text = self.peek()
        # A list may stand at the same depth as its key.
        if _is_item(text) and (indent > parent or (follows_key and indent == parent)):
            return self._list(indent)
        if indent <= parent:
            return ""
        if _KEY.match(text):
            return self._mapping(indent)
        return self._value(text, parent)

    def _list(self, indent: int) -> list[Any]:
        items = []
        while self.peek()[0] == indent and _is_item(self.peek()[1]):
            self.lines[self.at] = self.lines[self.at].replace("-", " ", 1)
            items.append(self.node(indent))
        return items

    def _mapping(self, indent: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while self.peek()[0] == indent and (key := _KEY.match(self.peek()[1])):
            value = self._value(key.string[key.end() :], indent, follows_key=True)
            if key[1] != "<<":
                mapping[self._scalar(key[1])] = value
                continue
            for merged in value if isinstance(value, list) else [value]:
                mapping = {**merged, **mapping} if isinstance(merged, dict) else mapping
        return mapping

    def _value(self, text: str, parent: int, follows_key: bool = False) -> Any:
        """Reads the value that begins with `text`, which is the end of the current line."""
        if text.startswith(("&", "!")):
            mark, _, rest = text.partition(" ")
            self.anchors[mark[1:]] = self._value(rest.strip(), parent, follows_key)
            return self.anchors[mark[1:]]
        self.at += 1
        if not text or text.startswith("#"):
            return self.node(parent, follows_key)
        lines = self._continuation(parent)
        if text.startswith(("|", ">")):
            block = textwrap.dedent("\n".join(lines)).strip()
            return block if text[0] == "|" else block.replace("\n", " ")
        text = " ".join(filter(None, map(_without_comment, [text, *lines])))
        if text.startswith(("[", "{")):
            return self._flow(_FLOW_TOKEN.findall(text)[::-1])
        return self._scalar(text)

    def _continuation(self, parent: int) -> list[str]:
        start = self.at
        for line in self.lines[start:]:
            if _indentation(line) <= parent and line.strip() not in ("", "]", "}"):
                break
            self.at += 1
        return self.lines[start : self.at]

    def _flow(self, pending: list[str]) -> Any:
        token = pending.pop().strip()
        if token not in ("[", "{"):
            return self._scalar(token)
        items = []
        while pending and pending[-1] not in ("]", "}"):
            items.append(self._flow(pending))
        del pending[-1:]
        return items if token == "[" else dict(zip(map(str, items[::2]), items[1::2]))

    def _scalar(self, text: str) -> Any:
        if text.startswith("*"):
            return self.anchors.get(text[1:], "")
        if text.startswith("'"):
            return text[1:-1].replace("''", "'")
        if text.startswith('"'):
            return text[1:-1].replace('\\"', '"').replace("\\n", "\n").replace("\\\\", "\\")
        return text


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_item(text: str) -> bool:
    return text == "-" or text.startswith("- ")


def _without_comment(line: str) -> str:
    return "" if line.lstrip().startswith("#") else _BEFORE_COMMENT.findall(line.strip())[0].strip()
