"""Cut a stream of PGN text into passages that can be read apart from each other.

A passage is nearly always one game. No cut falls inside a game; where it is unclear whether a
new game starts, there is no cut, and the strict reader decides.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

from chessworth.games.archives import TruncatedError
from chessworth.games.limits import MAX_COMMENT, MAX_GAME

Ending: TypeAlias = Literal["sound", "doubtful", "cut"]
"""How far to trust a last game with no result. "cut" ends a truncated archive, and "doubtful" a
file whose previous game did have its result."""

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
    ending: Ending = "sound"
    """Applies to the last of `texts`."""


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


def passages(stream: Iterator[str], block: int = BLOCK) -> Iterator[Passages]:
    """Yield the text in order, a block at a time, in bounded memory.

    A passage longer than MAX_GAME loses its middle, but stays too long to be read.
    """
    text, previous = "", ""
    line, lost_lines = 1, 0
    ended = cut = False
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
        if ended:
            doubtful = [previous, *texts][-2].rstrip().endswith(_RESULTS)
            yield Passages(texts, lines, "cut" if cut else "doubtful" if doubtful else "sound")
        elif texts:
            previous = texts[-1]
            yield Passages(texts, lines)
