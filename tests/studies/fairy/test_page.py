from dataclasses import replace

import polars as pl
import pytest

from chessworth.compute.bundled import reference_table
from chessworth.compute.frames import read_parquet
from chessworth.studies.fairy.method.article import TOTALS
from chessworth.studies.fairy.method.stored import SAMPLE_TABLE
from chessworth.studies.fairy.method.survey import survey
from chessworth.studies.fairy.page.section import fairy_section


@pytest.fixture(scope="module")
def found():
    return survey(read_parquet(reference_table(SAMPLE_TABLE)).gather_every(10))


def test_the_articles_own_error(found):
    assert round(found.engine_errors["article"], 2) == 0.76
    assert f"{found.engine_errors['calibrated']:.2f} pawns" in fairy_section(found).findings[0]


def test_verdicts_follow_the_numbers(found):
    def verdicts(**changes):
        return [claim.verdict for claim in fairy_section(replace(found, **changes)).claims]

    assert verdicts()[0] == "undecided"
    assert verdicts(totals=TOTALS)[0] == "supported"
    for right, cases, verdict in [
        (5, 40, "supported"),
        (2, 40, "contradicted"),
        (5, 3, "undecided"),
    ]:
        assert verdicts(matches=pl.DataFrame({"men": 32, "right": [right] * cases}))[1] == verdict
    swapped = {**found.calibrated, "archbishop": found.calibrated["queen"]}
    assert (verdicts()[2], verdicts(calibrated=swapped)[2]) == ("contradicted", "undecided")
