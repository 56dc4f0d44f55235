"""The report: findings first, a section per study, the papers' claims, and provenance."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from markupsafe import Markup

from chessworth.pages.html.page import Claim, Section, page
from chessworth.pages.html.strings import bullets, folded, heading, join, paragraph, table

TITLE = "What chess pieces, squares and positions are worth"


@dataclass(frozen=True)
class Provenance:
    facts: Mapping[str, str]
    """Such as the engine and the commit, by label."""
    datasets: Mapping[str, tuple[int, str]]
    """Rows and MD5 hash, by path."""
    params: str


def _part(anchor: str, title: str, body: Markup) -> Markup:
    return Markup('<section id="{}"><h2>{}</h2>\n{}</section>').format(anchor, title, body)


def _claims(claims: list[Claim]) -> Markup:
    tally = Counter(claim.verdict for claim in claims)
    parts = [
        paragraph(
            f"Of {len(claims)} checks, this run supports {tally['supported']}, contradicts "
            f"{tally['contradicted']} and leaves {tally['undecided']} undecided."
        )
    ]
    for paper in dict.fromkeys(claim.paper for claim in claims):
        rows = [
            [claim.claim, claim.found, Markup('<span class="{0}">{0}</span>').format(claim.verdict)]
            for claim in claims
            if claim.paper == paper
        ]
        parts += [heading(paper), table(["Claim", "This run", "Verdict"], rows, left=3)]
    return Markup('<div class="claims">{}</div>').format(join(parts))


def _provenance(provenance: Provenance) -> Markup:
    code = Markup("<code>{}</code>").format
    datasets = [
        [code(path), code(md5), f"{rows:,}"] for path, (rows, md5) in provenance.datasets.items()
    ]
    return join(
        [
            bullets(Markup("{}: {}").format(k, code(v)) for k, v in provenance.facts.items()),
            table(["Dataset", "MD5", "Rows"], datasets, left=2),
            folded("params.yaml", Markup('<pre tabindex="0">{}</pre>').format(provenance.params)),
        ]
    )


def report_page(sections: Mapping[str, Section], provenance: Provenance) -> str:
    link = Markup('<a href="#{}">{}</a>').format
    findings = bullets(
        Markup("<b>{}.</b> {}").format(link(name, section.title), section.findings[0])
        for name, section in sections.items()
    )
    claims = [claim for section in sections.values() for claim in section.claims]
    parts = {name: (section.title, section.body) for name, section in sections.items()}
    parts["claims"] = "The papers' claims", _claims(claims)
    parts["provenance"] = "Provenance", _provenance(provenance)
    contents = Markup('<nav aria-label="Sections">{}</nav>').format(
        join(link(anchor, title) for anchor, (title, _) in parts.items())
    )
    return page(TITLE, join([findings, contents, *(_part(a, *part) for a, part in parts.items())]))
