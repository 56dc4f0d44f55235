"""Cut a stream of PGN text into passages that can be read apart from each other.

A passage is nearly always one game. No cut falls inside a game; where it is unclear whether a
new game starts, there is no cut, and the strict reader decides.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

from chessworth.games.text import TruncatedError

# What a PGN file may hold. Each limit is far above anything real; a game past one is rejected.
MAX_PLIES = 20_000
"""The longest game that the 75-move rule allows has fewer than 18,000."""
MAX_GAME = 2_000_000
"""Characters in one game, with its tags, comments and variations."""
MAX_COMMENT = 100_000
"""Characters in one comment or tag."""
MAX_NESTING = 100
"""Variations inside variations."""

Ending: TypeAlias = Literal["sound", "doubtful", "cut"]
"""How far to trust a game with no result. "cut" ends a truncated archive, and "doubtful" is in a
file whose other games do have their results."""

BLOCK = 4_000_000
"""Characters read at a time: about 7,000 bare games."""

# Before a tag that follows no tag, or before a first move that follows a result.
_CUT = re.compile(
    r'\n(?=[\[1 \t])(?:(?<!\]\n)(?=[ \t]*\[\w+\s*")'
    r"|(?:(?<=[012*]\n)|(?<=[012*]\n\n))(?=1\. ?[a-hN][1-8a-h]))"
)
_TAGS_ONLY = re.compile(r"(?=\s*\[)(?:\s*(?:\[[^\]\n]*(?:.*\])?|[%;].*|\{[^{}]*\}))*+\s*")
_BRACE = re.compile(r"[{}]")
_RESULTS = ("1-0", "0-1", "1/2", "*")


@dataclass(frozen=True)
class Passages:
    texts: list[str]
    lines: list[int]
    """Where each starts in its file, from 1."""
    has_results: bool
    """Whether any game of the file so far ends in its result."""
    cut: bool = False
    """Whether these are the last of a truncated archive."""

    def ending(self, index: int) -> Ending:
        if self.cut and index == len(self.texts) - 1:
            return "cut"
        return "doubtful" if self.has_results else "sound"


def _cuts(text: str, stop: int) -> list[int]:
    """Offsets up to `stop` at which a passage starts."""
    cuts = [0]
    resume = 0  # no cut falls before this, and the text before it needs no second look
    for match in _CUT.finditer(text):
        end = match.end()
        if end > stop:
            break
        if end <= resume:
            continue
        finished = text.endswith(_RESULTS, 0, end - 2)  # the usual case, told cheaply
        if not finished and _TAGS_ONLY.fullmatch(text, resume, end):
            resume = end
            continue
        opened = text.rfind("{", resume, end)
        if opened >= 0 and text.find("}", opened, end) < 0:
            # A comment may quote tags. One that was never closed must not swallow later games.
            brace = _BRACE.search(text, end, opened + MAX_COMMENT)
            if brace and brace.group() == "}":
                resume = brace.end()
                continue
        cuts.append(resume := end)
    return cuts


def passages(pieces: Iterable[str], block: int = BLOCK) -> Iterator[Passages]:
    """Yield the text in order, a block at a time, in bounded memory.

    A passage longer than MAX_GAME loses its middle, but stays too long to be read.
    """
    stream = iter(pieces)
    text = ""
    line, lost_lines = 1, 0
    ended = cut = has_results = False
    while not ended:
        parts, size = [text], 0
        try:
            while size < block:
                parts.append(next(stream))
                size += len(parts[-1])
        except (StopIteration, TruncatedError) as end:
            ended, cut = True, isinstance(end, TruncatedError)
        text = "".join(parts)
        # Stop short of the end, so that a comment can be followed as far as it may reach.
        cuts = (
            [*_cuts(text, len(text)), len(text)] if ended else _cuts(text, len(text) - MAX_COMMENT)
        )
        texts = [text[start:end] for start, end in pairwise(cuts)]
        lines = []
        for passage in texts:
            lines.append(line)
            line += passage.count("\n") + lost_lines
            lost_lines = 0
        text = text[cuts[-1] :]
        if len(text) > MAX_GAME + 2 * MAX_COMMENT:
            lost_lines += text.count("\n", MAX_GAME, -2 * MAX_COMMENT)
            text = text[:MAX_GAME] + text[-2 * MAX_COMMENT :]
        has_results = has_results or any(each.rstrip().endswith(_RESULTS) for each in texts)
        if texts:
            yield Passages(texts, lines, has_results, cut)
