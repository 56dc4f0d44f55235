"""What the square values show, in sentences that are computed from them."""

import polars as pl

from chessworth.board.position import KNIGHTS
from chessworth.learning.intervals import Interval
from chessworth.pages.html.page import Card, Claim, Verdict, verdict_of
from chessworth.studies.squares.figures import square_map
from chessworth.studies.squares.method.labels import RESULTS, are_alike
from chessworth.studies.squares.method.maxims import Finding
from chessworth.studies.squares.method.ratings import ALL
from chessworth.studies.squares.method.scores import Metrics
from chessworth.studies.squares.method.study import CorpusStudy, plausibility_warning
from chessworth.studies.squares.method.tables import ValueTables

PAPER = "Gupta, Maharaj, Polson and Sokolov (2023)"
METHOD_NAMES = {"adjusted": "Rest held equal", "paper": "Plain average"}


def effect_text(effect: Interval | None) -> str:
    return str(effect) if effect else "too few games"


def effect_verdict(effect: Interval | None) -> Verdict:
    """Whether the effect is above zero."""
    return verdict_of(effect.exceeds(0) if effect else None)


def place(row: dict[str, str]) -> str:
    return f"in the zone {row['zone']}" if row["zone"] else f"on {row['square']}"


def _cells(corpus: ValueTables) -> pl.DataFrame:
    """A row for each number that was estimated: one for a zone, and one for pooled colours."""
    cell = pl.struct("method", "phase", "colour", "piece", pl.coalesce("zone", "square"))
    return corpus.values.filter(
        "possible", (pl.col("method") == "paper") | (pl.col("colour") == "white")
    ).filter(cell.is_first_distinct())


def _knights(corpus: ValueTables) -> list[dict[str, str]]:
    """The white knight's best and worst squares; none if there are too few games."""
    knights = _cells(corpus).filter("enough_games", method="adjusted", phase="all", piece="knight")
    return knights.sort("value").gather([-1, 0]).to_dicts() if knights.height > 1 else []


def _knight_finding(corpus: ValueTables) -> list[str]:
    if not (knights := _knights(corpus)):
        return [f"There are too few games ({corpus.games:,}) to compare any two squares."]
    best, worst = knights
    overlap = " The intervals overlap, so the order is not sure." * (worst["high"] >= best["low"])
    return [
        f"In {corpus.games:,} games ({corpus.name}), with the rest of the position held equal, a "
        f"white knight is worth from {worst['value']:.2f} pawns {place(worst)} (95% interval "
        f"{worst['low']:.2f} to {worst['high']:.2f}) to {best['value']:.2f} {place(best)} "
        f"({best['low']:.2f} to {best['high']:.2f}).{overlap}"
    ]


def _verdicts(maxims: list[Finding], method: str) -> list[str]:
    return [
        effect_verdict(finding.effects[method]) for finding in maxims if not finding.maxim.detail
    ]


def _maxim_finding(maxims: list[Finding]) -> list[str]:
    adjusted, paper = (_verdicts(maxims, method) for method in METHOD_NAMES)
    sentence = (
        f"Of Gupta and colleagues' {len(adjusted)} maxims, {adjusted.count('supported')} hold and "
        f"{adjusted.count('contradicted')} fail with the rest held equal; by their own plain "
        f"average, {paper.count('supported')} hold and {paper.count('contradicted')} fail. The "
        "others are undecided."
    )
    return [sentence] if adjusted else []


def _gain_finding(metrics: Metrics) -> list[str]:
    gain = Interval(*(metrics["adjusted"][f"r2_gain{end}"] for end in ("", "_low", "_high")))
    reading = {
        "supported": "Squares explain more than material alone",
        "contradicted": "With these games, squares predict worse than material alone",
        "undecided": "These games do not show that squares explain more than material alone",
    }[effect_verdict(gain)]
    measured = gain.low <= gain.high  # not so if they are NaN
    return [f"{reading}: R² changes by {gain} in cross-validation by game."] if measured else []


def _rating_finding(by_rating: pl.DataFrame | None) -> list[str]:
    if by_rating is None or by_rating.is_empty():
        return []
    pawn, *others = by_rating.filter(rating=ALL).to_dicts()
    sentence = (
        f"Between equally rated players, an extra pawn is worth {pawn['elo']:.0f} Elo (95% "
        f"interval {pawn['elo_low']:.0f} to {pawn['elo_high']:.0f})."
    )
    if pawn["pawns"] is not None:
        values = ", ".join(f"a {row['piece']} {row['pawns']:.1f}" for row in others)
        sentence += f" In pawns, that makes {values}."
    return [sentence]


def marked(corpus: ValueTables) -> pl.DataFrame:
    """The differences that are beyond noise, the adjusted method's and the surest first."""
    sureness = pl.col("difference").abs() / (pl.col("difference_high") - pl.col("difference"))
    return _cells(corpus).filter("beyond_noise").sort("method", -sureness, maintain_order=True)


def difference(row: dict[str, float]) -> Interval:
    return Interval(row["difference"], row["difference_low"], row["difference_high"])


def _difference_finding(corpus: ValueTables, reference: ValueTables) -> list[str]:
    if not are_alike(corpus.source, reference.source):
        return [
            "No difference is marked as beyond noise, because it could come from the labels and "
            f"not from the play. Those of {corpus.name} are from {corpus.source}, and those of "
            f"{reference.name} from {reference.source}. To test the differences, label both with "
            "one engine and the same limits. To make a project's run the reference for the "
            "`squares` command, use `chessworth tables`."
        ]
    tested = _cells(corpus).filter(method="adjusted").drop_nulls("beyond_noise")
    clear = marked(corpus).filter(method="adjusted")
    tests = f"{tested.height:,} comparisons of a piece and a {'zone' if corpus.zones else 'square'}"
    between = f"With the rest held equal, the difference between {corpus.name} and {reference.name}"
    if clear.height:
        row = clear.row(0, named=True)
        phase = "" if row["phase"] == "all" else f" in the {row['phase']}"
        return [
            f"{between} is beyond noise in {clear.height} of {tests}. The clearest is the "
            f"{row['piece']} {place(row)}{phase}, as White sees it: {difference(row)} pawns."
        ]
    if tested.height:
        margin = tested.select((pl.col("difference_high") - pl.col("difference")).median()).item()
        return [
            f"{between} is within noise in all {tests}. A typical interval is ±{margin:.2f} "
            "pawns, so differences of that size would go unseen."
        ]
    return []


def comparison_findings(other: CorpusStudy, reference: ValueTables) -> list[str]:
    """What can be said about a player, or any corpus, beside the reference."""
    corpus, sentences = other.tables, []
    if other.advantage:
        sentences.append(
            f"Over {corpus.games:,} games, {corpus.name} stands at {other.advantage.value:+.2f} "
            f"pawns on average (95% interval {other.advantage.low:+.2f} to "
            f"{other.advantage.high:+.2f}). That is strength, and the comparison leaves it out."
        )
    sentences += _difference_finding(corpus, reference)
    if other.one_player:
        sentences.append(
            "Squares say little about what a player should work on. For that, run "
            "`chessworth coach` on the same games."
        )
    return sentences


def reference_finding(reference: ValueTables, origin: str) -> str:
    """Which table a user's games are compared with. `origin` says whose it is."""
    return (
        f"The table of {reference.name} is {origin}. It rests on {reference.games:,} games, "
        f"labelled by {reference.source}."
    )


def findings(study: CorpusStudy, metrics: Metrics) -> list[str]:
    sentences = [*_rating_finding(study.by_rating), *_knight_finding(study.tables)]
    if study.tables.source.startswith(RESULTS):
        sentences.append(
            "A game can be won only once, so with results as labels the tables understate the "
            "heavier pieces. The values by rating do not."
        )
    sentences += filter(None, [plausibility_warning(study)])
    return [*sentences, *_gain_finding(metrics), *_maxim_finding(study.maxims)]


def claims(maxims: list[Finding]) -> list[Claim]:
    return [
        Claim(
            PAPER,
            maxim.claim,
            f"In pawns, {maxim.measure}: {effect_text(effects['adjusted'])} with the rest held "
            f"equal. By the plain average {effect_text(effects['paper'])}, "
            f"{effect_verdict(effects['paper'])}.",
            effect_verdict(effects["adjusted"]),
        )
        for maxim, effects in maxims
        if not maxim.detail
    ]


def card(study: CorpusStudy) -> Card:
    corpus = study.tables
    picture = square_map(
        corpus.table("adjusted"), "white", "knight", "What a white knight is worth"
    )
    question = "How much does it matter where a piece stands?"
    if not (knights := _knights(corpus)):
        return Card(question, _knight_finding(corpus)[0], "More games would tell.", picture)
    best, worst = knights
    clear = worst["high"] < best["low"]
    answer = (
        f"A white knight is worth about {best['value']:.1f} pawns {place(best)} and "
        f"{worst['value']:.1f} {place(worst)}, with the rest of the position held equal."
    )
    holding = [
        maxim.claim[0].lower() + maxim.claim[1:]
        for maxim, effects in sorted(study.maxims, key=_sureness, reverse=True)
        if maxim.piece == KNIGHTS and not maxim.detail
        if effect_verdict(effects["adjusted"]) == "supported"
    ]
    if holding:
        answer += f" The games bear out that {', and that '.join(holding[:2])}."
    answer += " The outlined squares are its surest good ones."
    certainty = (
        f"{'That gap is beyond chance' if clear else 'That gap could be chance'}. From "
        f"{corpus.games:,} games, a typical square is known to within "
        f"{corpus.typical_margin:.2f} pawns, and a rare one less well. Grey squares have "
        "too few games."
    )
    return Card(question, answer, certainty, picture)


def _sureness(finding: Finding) -> float:
    effect = finding.effects["adjusted"]
    return effect.value / max(effect.high - effect.low, 1e-9) if effect else 0.0
