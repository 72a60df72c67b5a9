"""Splits Bash text into words and operators. Nothing is expanded, and any text is accepted."""

from __future__ import annotations

import re

from ..core.records import NamedTuple

# Stands for a substitution in a word, since Bash reformats those when it reports a command.
SUBSTITUTION = "$()"
MAX_DEPTH = 20

_SPACE = re.compile(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?")
_REDIRECTION = re.compile(r"\d{0,3}(?:<<<|<<-?|&>>?|>[>&|]?|<[>&]?)(?!\()")
_OPERATOR = re.compile(r"&&|\|\||\|&|;;&?|;&|[;&|()\n]")
_OPENING = re.compile(r"[$<>]\(|`")
_WORD_ENDS = " \t\r\n;&|()<>"


class Token(NamedTuple):
    text: str
    is_operator: bool = False
    substituted: tuple[Token, ...] = ()  # The commands inside a word's `$(...)`.


def tokens(text: str) -> list[Token]:
    """Comments, redirections and here-documents are left out."""
    return _Scanner(text).until("", 0)


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._document_ends: list[str] = []

    def until(self, closer: str, depth: int) -> list[Token]:
        found: list[Token] = []
        open_parentheses = 0
        while True:
            self._take(_SPACE)
            if self._at >= len(self._text):
                return found
            if self._text[self._at] == closer and (closer == "`" or not open_parentheses):
                self._at += 1
                return found
            if redirection := self._take(_REDIRECTION):
                self._take(_SPACE)
                target = self._word(closer, depth)
                if redirection.lstrip("0123456789") in ("<<", "<<-"):
                    self._document_ends.append(target.text)
            elif operator := self._take(_OPERATOR):
                found.append(Token(operator, is_operator=True))
                if operator == "(":
                    open_parentheses += 1
                elif operator == ")" and open_parentheses:
                    open_parentheses -= 1
                elif operator == "\n":
                    self._skip_documents()
            else:
                found.append(self._word(closer, depth))

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._text, self._at)
        if not found:
            return ""
        self._at = found.end()
        return found[0]

    def _take_through(self, closer: str) -> str:
        end = self._text.find(closer, self._at)
        if end < 0:
            end = len(self._text)
        taken = self._text[self._at : end]
        self._at = end + len(closer)
        return taken

    def _skip_documents(self) -> None:
        for last_line in self._document_ends:
            while self._at < len(self._text):
                if self._take_through("\n").strip() == last_line:
                    break
        self._document_ends.clear()

    def _word(self, closer: str, depth: int) -> Token:
        pieces: list[str] = []
        substituted: list[Token] = []
        is_quoted = False
        while self._at < len(self._text):
            character = self._text[self._at]
            if character == closer and not is_quoted:
                break
            if self._text.startswith("$((", self._at):
                pieces.append(self._take_through("))"))
            elif self._opens_substitution(is_quoted):
                pieces.append(SUBSTITUTION)
                substituted += self._substitution(depth)
            elif character in _WORD_ENDS and not is_quoted:
                break
            elif character == '"':
                is_quoted = not is_quoted
                self._at += 1
            else:
                pieces.append(self._literal(is_quoted))
        return Token("".join(pieces), substituted=tuple(substituted))

    def _opens_substitution(self, is_quoted: bool) -> bool:
        if is_quoted and self._text[self._at] in "<>":
            return False
        return bool(_OPENING.match(self._text, self._at))

    def _substitution(self, depth: int) -> list[Token]:
        closer = "`" if self._take(_OPENING) == "`" else ")"
        if depth >= MAX_DEPTH:
            return []
        return [*self.until(closer, depth + 1), Token(";", is_operator=True)]

    def _literal(self, is_quoted: bool) -> str:
        character = self._text[self._at]
        self._at += 1
        if character == "'" and not is_quoted:
            return self._take_through("'")
        if character == "\\":
            self._at += 1
            return self._text[self._at - 1 : self._at].replace("\n", "")
        return character
