"""The square study in words and tables: a section of the report, or a page of its own."""

from collections.abc import Sequence

import polars as pl
from markupsafe import Markup

from chessworth.board.position import KINGS, PIECE_NAMES
from chessworth.learning.intervals import Interval
from chessworth.pages.html.page import Claim, Section
from chessworth.pages.html.strings import heading, join, paragraph, table
from chessworth.studies.squares.method.maxims import Finding, verdict
from chessworth.studies.squares.method.scores import Metrics
from chessworth.studies.squares.method.study import QUOTED_VALUES, CorpusStudy, label_warning
from chessworth.studies.squares.method.survey import Survey
from chessworth.studies.squares.page.explorer import explorer

PAPER = "Gupta, Maharaj, Polson and Sokolov (2023)"
LISTED_DIFFERENCES = 12
SHOWN = ("adjusted", "paper")


def _effect(effect: Interval | None) -> str:
    return str(effect) if effect else "too few games"


def _place(row: dict[str, str]) -> str:
    return f"in the zone {row['zone']}" if row["zone"] else f"on {row['square']}"


def _cells(corpus: Survey) -> pl.DataFrame:
    """A row for each number that was estimated: one for a zone, and one for pooled colours."""
    return corpus.values.filter(
        "possible", (pl.col("method") == "paper") | (pl.col("colour") == "white")
    ).filter(
        pl.struct(
            "method", "phase", "colour", "piece", pl.coalesce("zone", "square")
        ).is_first_distinct()
    )


def _knight_finding(corpus: Survey) -> list[str]:
    knights = _cells(corpus).filter("enough_games", method="adjusted", phase="all", piece="knight")
    if knights.height < 2:
        return [f"There are too few games ({corpus.games:,}) to compare any two squares."]
    worst, best = knights.sort("value").gather([0, -1]).to_dicts()
    spans = [
        f"{row['value']:.2f} {unit}{_place(row)} ({row['low']:.2f} to {row['high']:.2f})"
        for row, unit in ((worst, "pawns "), (best, ""))
    ]
    overlap = " The intervals overlap, so the order is not sure." * (worst["high"] >= best["low"])
    return [
        f"In {corpus.games:,} games ({corpus.name}), with the rest of the position held equal, a "
        f"white knight is worth from {spans[0]} to {spans[1]}.{overlap}"
    ]


def _maxim_finding(maxims: list[Finding]) -> list[str]:
    whole = [finding for finding in maxims if not finding.maxim.detail]
    adjusted, paper = ([verdict(finding.effects[m]) for finding in whole] for m in SHOWN)
    sentence = (
        f"Of the paper's {len(whole)} maxims, the adjusted method supports "
        f"{adjusted.count('supported')} and contradicts {adjusted.count('contradicted')}; the "
        f"paper's own method supports {paper.count('supported')} and contradicts "
        f"{paper.count('contradicted')}. The rest are undecided."
    )
    return [sentence] if whole else []


def _gain_finding(metrics: Metrics) -> list[str]:
    gain = Interval(*(metrics["adjusted"][f"r2_gain{end}"] for end in ("", "_low", "_high")))
    reading = {
        "supported": "Squares explain more than material alone",
        "contradicted": "With these games, squares predict worse than material alone",
        "undecided": "These games do not show that squares explain more than material alone",
    }[verdict(gain)]
    measured = gain.low <= gain.high  # not so if they are NaN
    return [f"{reading}: R² changes by {gain} in cross-validation by game."] if measured else []


def _marked(corpus: Survey) -> pl.DataFrame:
    """The differences that are beyond noise, the adjusted method's and the surest first."""
    sureness = pl.col("difference").abs() / (pl.col("difference_high") - pl.col("difference"))
    marked = _cells(corpus).filter("beyond_noise")
    return marked.sort("method", -sureness, maintain_order=True)


def _difference(row: dict[str, float]) -> Interval:
    return Interval(row["difference"], row["difference_low"], row["difference_high"])


def comparison_findings(other: CorpusStudy, reference: Survey) -> list[str]:
    """What can be said about a player, or any corpus, beside the reference."""
    corpus, findings = other.survey, []
    if other.advantage:
        findings.append(
            f"Over {corpus.games:,} games, the mean evaluation for {corpus.name} is "
            f"{other.advantage} pawns. That is strength, and the comparison leaves it out."
        )
    tested = _cells(corpus).filter(method="adjusted").drop_nulls("beyond_noise")
    marked = _marked(corpus).filter(method="adjusted")
    tests = f"{tested.height:,} comparisons of a piece and a {'zone' if corpus.zones else 'square'}"
    between = f"The adjusted difference between {corpus.name} and {reference.name}"
    if marked.height:
        row = marked.row(0, named=True)
        phase = "" if row["phase"] == "all" else f" in the {row['phase']}"
        findings.append(
            f"{between} is beyond noise in {marked.height} of {tests}. The clearest is the "
            f"{row['piece']} {_place(row)}{phase}, as White sees it: {_difference(row)} pawns."
        )
    elif tested.height:
        margin = tested.select((pl.col("difference_high") - pl.col("difference")).median()).item()
        findings.append(
            f"{between} is within noise in all {tests}. A typical interval is ±{margin:.2f} "
            "pawns, so differences of that size would go unseen."
        )
    doubt = label_warning(corpus, reference)
    return [*findings, *([doubt] if doubt else [])]


def findings(study: CorpusStudy, metrics: Metrics) -> list[str]:
    return [*_knight_finding(study.survey), *_gain_finding(metrics), *_maxim_finding(study.maxims)]


def _piece_values(study: CorpusStudy) -> Markup:
    adjusted, paper = (list(study.piece_values[method].values()) for method in SHOWN)
    cell = Markup('{0.value:.2f}<div class="note">{0.low:.2f} to {0.high:.2f}</div>').format
    rows: list[list[str]] = [["Adjusted", *map(cell, adjusted)]]
    if adjusted[0].low > 0:
        ratios = (f"{effect.value / adjusted[0].value:.2f}" for effect in adjusted)
        rows.append(["Adjusted, with the pawn as 1", *ratios])
    rows.append(["The paper's method", *map(cell, paper)])
    rows += [[name, *(f"{v:g}" for v in values)] for name, values in QUOTED_VALUES.items()]
    return join(
        [
            heading(f"Piece values: {study.survey.name}"),
            paragraph(
                "Each piece's mean over the squares where it stood, in the engine's pawns, with "
                "95% intervals. The paper's method gives the mean evaluation while the piece is "
                "on the board, which is not what the piece is worth. The last two rows are "
                "the sets that the paper quotes."
            ),
            table(["", *(name.capitalize() for name in PIECE_NAMES[:KINGS])], rows),
        ]
    )


def _maxims(maxims: list[Finding]) -> list[Markup]:
    def cell(effect: Interval | None) -> Markup:
        text = Markup('<span class="{0}">{0}</span><div class="wraps">{1}</div>')
        return text.format(verdict(effect), _effect(effect))

    def claim(finding: Finding) -> Markup:
        maxim = finding.maxim
        text = Markup(
            '<div style="min-width:7rem;margin-left:{}rem">{}<div class="note">{}</div></div>'
        )
        return text.format(int(maxim.detail), maxim.claim, maxim.measure)

    rows = [[claim(f), *(cell(f.effects[method]) for method in SHOWN)] for f in maxims]
    parts = [
        heading("The paper's maxims"),
        paragraph(
            "Effects in pawns, positive where they agree with the maxim. A verdict needs a 95% "
            "interval that leaves out zero; each maxim is tested by itself."
        ),
        table(["Maxim", "Adjusted", "The paper's method"], rows),
    ]
    return parts if maxims else []


def _differences(corpus: Survey, reference: Survey) -> list[Markup]:
    marked = _marked(corpus)
    rows = [
        [
            row["method"],
            row["phase"],
            f"{row['colour']} {row['piece']} {_place(row)}",
            _difference(row),
            f"{row['games']:,}",
        ]
        for row in marked.head(LISTED_DIFFERENCES).to_dicts()
    ]
    parts = [
        heading(f"{corpus.name} against {reference.name}"),
        paragraph(
            f"Differences beyond noise ({len(rows)} of {marked.height}), after strength is taken "
            "away. The adjusted method's hold for Black too, mirrored."
        ),
        table(["Method", "Phase", "Piece", "Pawns", "Games"], rows, left=3),
    ]
    return parts if rows else []


def _scores(metrics: Metrics, scored_on: str) -> Markup:
    def number(value: float) -> str:
        return f"{value:.3f}".replace("nan", "–")

    rows = [
        [name, unit, number(metrics[name]["mse"]), number(metrics[name]["r2"])]
        for name, unit in (
            ("adjusted", "a quiet position"),
            ("material", "a quiet position"),
            ("paper", "a piece in any position"),
        )
    ]
    return join(
        [
            heading("How much the tables explain"),
            paragraph(
                f"Scored {scored_on}. The two methods predict different rows, so their MSEs are "
                "not comparable. Material alone is the adjusted method's baseline."
            ),
            table(["Model", "One row is", "MSE", "R²"], rows, left=2),
        ]
    )


def _claims(maxims: list[Finding]) -> list[Claim]:
    return [
        Claim(
            PAPER,
            maxim.claim,
            f"In pawns, {maxim.measure}: {_effect(effects['adjusted'])} adjusted. By the paper's "
            f"method {_effect(effects['paper'])}, {verdict(effects['paper'])}.",
            verdict(effects["adjusted"]),
        )
        for maxim, effects in maxims
        if not maxim.detail
    ]


def _body(
    study: CorpusStudy, corpora: Sequence[Survey], metrics: Metrics, scored_on: str
) -> Markup:
    labels = "; ".join(f"{c.name}, {c.games:,} games labelled by {c.source}" for c in corpora)
    shown = next(index for index, corpus in enumerate(corpora) if corpus is study.survey)
    return join(
        [
            heading("Explore the squares"),
            paragraph(f"Intervals are 95%, and count a game as one observation. Games: {labels}."),
            explorer(corpora, shown),
            *(part for corpus in corpora[1:] for part in _differences(corpus, corpora[0])),
            _piece_values(study),
            *_maxims(study.maxims),
            _scores(metrics, scored_on),
        ]
    )


def report_section(masters: CorpusStudy, player: CorpusStudy | None, metrics: Metrics) -> Section:
    """The study's part of the report. A claim's verdict is that of the adjusted method."""
    corpora = [masters.survey, *([player.survey] if player else [])]
    sentences = findings(masters, metrics)
    sentences += comparison_findings(player, masters.survey) if player else []
    body = _body(masters, corpora, metrics, "on test games")
    return Section("Square values", sentences, body, _claims(masters.maxims))


def own_section(own: CorpusStudy, reference: Survey, metrics: Metrics) -> Section:
    """The page of a user's games, beside the reference."""
    sentences = [*comparison_findings(own, reference), *findings(own, metrics)]
    if own.survey.zones:
        sentences.append(
            f"With {own.survey.games:,} games, each piece's squares are pooled into nine zones."
        )
    body = _body(own, [reference, own.survey], metrics, "by five-fold cross-validation over games")
    return Section(f"Square values: {own.survey.name}", sentences, body)
