"""Which spellings in a collection of games name one player.

Case, accents, word order, initials, titles, countries and the usual transliterations do not
matter. Where a spelling could be either of two people, it is never guessed.
"""

import difflib
import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from chessworth.compute.errors import ChessworthError
from chessworth.compute.progress import warn

# Old databases hold DOS letters, as they are or with their top bit lost: St\x06hlberg, J„rvenp„„.
_DOS = {code: bytes([code | 128]).decode("cp850") for code in range(1, 28) if code not in (9, 10)}
_LETTERS = str.maketrans(
    {"„": "a", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "þ": "th", "_": " "}
    | dict.fromkeys("'’`´", "")
)
_TITLE = r"(?:[WA]?[GIFC]M|W?NM|LM|BOT|Dr|Prof)"
_NOISE = re.compile(
    rf"[(<\[].*?(?:[)>\]]|$)|\bTitle:|(?<![,\s])\s+{_TITLE}\b|^(?:{_TITLE}\b\.?\s+)+"
    rf"|^(?i:W?[GIFCN]M)\s+(?=\w{{2,}}[\s,]+\w{{2}})|(?<=,)\s*{_TITLE}(?=\s+\w{{2}})"
)
_NUMBERED = re.compile(r"(?i)\sv?\d|^[^\s,]*\d[^\s,]*$")
_TEAM = re.compile(r"[+&/\\]|\s(?:team|allies)$", re.IGNORECASE)
_SOUNDS = (
    (r"ts?ch", "ch"),
    (r"sch", "sh"),
    (r"(?<=[aou])e|o(?=u)|(?<=t)h|k(?=h)", ""),
    (r"ck|c(?=[aoutlr])", "k"),
    (r"x", "ks"),
    (r"ph", "f"),
    (r"w|(?<=[oe])ff$", "v"),
    (r"^j", "y"),
    (r"(?<=.)[jy]", "i"),
    (r"(?<=d)er$", "r"),
    (r"([a-z])\1+", r"\1"),
)
_MAX_WORDS = 10
_SHOWN = 12


@dataclass(frozen=True)
class _Name:
    """One way to take a spelling: "Le Quang Liem" has four."""

    surname: str
    given: tuple[str, ...]
    junior: bool = False


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.translate(_DOS)).casefold()
    return "".join(c for c in letters if not unicodedata.combining(c)).translate(_LETTERS)


def _sound(word: str) -> str:
    """One form for Kortchnoi, Korchnoi and Kortschnoj. Yu and Yue are too short to risk it."""
    for pattern, replacement in _SOUNDS if len(word) > 3 else ():
        word = re.sub(pattern, replacement, word)
    return word


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _plain(text))


def _bare(spelling: str) -> str:
    return " ".join(_NOISE.sub(" ", spelling).split())


def _readings(spelling: str) -> list[_Name]:
    if _TEAM.search(spelling):
        return []
    text = _bare(spelling)
    text, juniors = re.subn(r",?\s+[Jj]r\b\.?", "", re.sub(r",?\s+[Ss]r\b\.?", "", text))
    if re.search(r"[a-z]{2}", text) and re.search(r"[\s,]", text):
        text = re.sub(r"(\w[\s,]+\w.*?)\s+[A-Z]{2,3}$", r"\1", text)  # a country
        if "," in text or not text.split()[0].isupper():  # FIDE writes SO Wesley
            text = re.sub(r"(?<=[\s,.])[A-Z]{2,3}\b", lambda run: " ".join(run[0]), text)
    if "," in text:
        surname, _, given = text.partition(",")
        splits = [(_words(surname), _words(given))]
    else:
        parts = [part for part in re.split(r"[\s.]+", text) if _words(part)][:_MAX_WORDS]
        halves = ((" ".join(parts[:cut]), " ".join(parts[cut:])) for cut in range(1, len(parts)))
        cuts = [(_words(before), _words(after)) for before, after in halves]
        splits = [*cuts, *((after, before) for before, after in cuts)] or [(_words(text), [])]
    return [
        _Name(_sound("".join(surname)), tuple(given), bool(juniors))
        for surname, given in splits
        if surname and len(surname[-1]) > 1
    ]


def _same_word(one: str, other: str) -> bool:
    # Digits tell namesakes apart, as in Fedoseev,Vl3, but only when both spellings have them.
    numbers = [re.sub(r"\D", "", word) for word in (one, other)]
    if all(numbers) or one.isdecimal() or other.isdecimal():
        return one == other
    short, long = sorted((re.sub(r"\d", "", word) for word in (one, other)), key=len)
    if _sound(short) == _sound(long):
        return True
    if len(short) > 1 and long.removeprefix(short) in ("a", "e", "ia", "ina", "ine"):
        return False  # Daniel and Daniela
    return long.startswith(short) or (len(short) > 3 and _sound(long).startswith(_sound(short)))


def _compatible(one: _Name, other: _Name) -> bool:
    if one.junior != other.junior:
        return False
    if all(any(re.match(r"v?\d", word) for word in name.given) for name in (one, other)):
        return one.given == other.given  # versions of an engine
    glued = "".join(one.given) == "".join(other.given)  # Quang Liem and Quangliem
    return glued or all(map(_same_word, one.given, other.given))


def _is_vaguer(one: _Name, other: _Name) -> bool:
    """Whether `one` says less than `other`, with which it is compatible."""
    return len(one.given) < len(other.given) or any(
        len(_sound(a)) < len(_sound(b)) for a, b in zip(one.given, other.given, strict=False)
    )


def _listing(spellings: Iterable[str], names: Mapping[str, int]) -> str:
    ranked = sorted(spellings, key=lambda name: (-names[name], name))
    more = f" and {len(ranked) - _SHOWN} more" if len(ranked) > _SHOWN else ""
    return ", ".join(f"{name!r} ({names[name]:,})" for name in ranked[:_SHOWN]) + more


def _no_match(query: str, names: Mapping[str, int]) -> ChessworthError:
    def nearness(name: str) -> float:
        pairs = itertools.product(_words(query), _words(name))
        return max((difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs), default=0)

    busiest = sorted(names, key=lambda name: -names[name])[:30_000]
    close = [name for name in busiest if nearness(name) >= 0.8]
    offer = "Similar names" if close else "The names with most games"
    return ChessworthError(
        f"No player matches {query!r}. {offer}: {_listing(close or names, names) or 'none'}."
    )


def _family(surname: str, readings: Mapping[str, list[_Name]]) -> dict[str, _Name]:
    return {
        name: reading
        for name, options in readings.items()
        for reading in reversed(options)
        if reading.surname == surname
    }


def _slips(family: Mapping[str, _Name], names: Mapping[str, int]) -> set[str]:
    """Rare near misses, such as one Vastmil among 1,500 Vlastimils. They name no second person."""
    return {
        rare
        for (rare, one), (usual, other) in itertools.permutations(family.items(), 2)
        if 100 * names[rare] < names[usual]
        and not _compatible(one, other)
        and one.junior == other.junior
        and difflib.SequenceMatcher(None, one.given[0], other.given[0]).ratio() >= 0.7
        and not _same_word(one.given[0], other.given[0])
    }


def _match(
    query: str, names: Mapping[str, int], readings: Mapping[str, list[_Name]]
) -> tuple[set[str], set[str]]:
    """The spellings of one player, and those that could be this player or another."""
    literal = unicodedata.normalize("NFC", query.removeprefix("=").strip()).casefold()
    exact = {name for name in names if unicodedata.normalize("NFC", name).casefold() == literal}
    if not query.startswith("=") and _NUMBERED.search(bare := _bare(query)):
        # An engine's version or an account has one spelling: Stockfish 16 is not Stockfish 16.1.
        same = {name for name in names if _bare(name).casefold() == bare.casefold()}
        return (exact or same) if "(" in query else exact | same, set()
    options = []
    for wanted in [] if query.startswith("=") else _readings(query):
        family = _family(wanted.surname, readings)
        fits = {name: reading for name, reading in family.items() if _compatible(wanted, reading)}
        # One word with no fuller form is an account, and johny is not johnny.
        if wanted.given or any(reading.given for reading in fits.values()):
            certain = any(
                "," in n and fits[n].given and not _is_vaguer(fits[n], wanted) for n in fits
            )
            options.append(((certain, sum(names[name] for name in fits)), wanted, family, fits))
        else:
            titled = {name for name in fits if _bare(name).casefold() == _bare(query).casefold()}
            exact = (exact | titled) or {name for name in fits if _plain(name) == _plain(query)}
    if not options:
        return exact, set()
    _, wanted, family, fits = max(options, key=lambda option: option[0])

    slips = _slips(family, names)
    rivals = [reading for name, reading in family.items() if name not in fits and name not in slips]
    doubtful = {name for name in slips & set(fits) if _is_vaguer(wanted, fits[name])} | {
        name
        for name, reading in fits.items()
        if _is_vaguer(reading, wanted)
        and any(_compatible(reading, rival) and not _is_vaguer(rival, reading) for rival in rivals)
    }
    sure = {name: reading for name, reading in fits.items() if name not in doubtful}
    clash = not all(itertools.starmap(_compatible, itertools.combinations({*sure.values()}, 2)))
    if clash or (doubtful and not sure):
        candidates = fits if clash else family
        raise ChessworthError(
            f"{query!r} could be more than one player: {_listing(candidates, names)}. "
            "Give a fuller name, or each spelling that you mean with = before it."
        )
    return exact | set(sure), doubtful


def match_player(queries: Sequence[str], names: Mapping[str, int]) -> list[str]:
    """The spellings among `names`, which counts games by spelling, that any query names.

    Most games come first. "=Carlsen,M" means that spelling alone. An abbreviation that fits
    someone else too is left out with a warning, as is a query that matches nothing while another
    does. If a query fits two people, or none matches, a ChessworthError lists the candidates.
    """
    readings = {name: _readings(name) for name in names}
    results = {query: _match(query, names, readings) for query in queries}
    matched = {name for sure, _ in results.values() for name in sure}
    for query, (sure, doubtful) in results.items():
        if not matched:
            raise _no_match(query, names)
        if not sure:
            warn(str(_no_match(query, names)))
        if doubtful - matched:
            warn(
                f"left out {_listing(doubtful - matched, names)}, which may be {query!r} or "
                "someone else. To include a spelling, add it as a player with = before it."
            )
    return sorted(matched, key=lambda name: (-names[name], name))
