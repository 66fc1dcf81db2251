"""The verb that compares two sittings: change."""

from typing import Any, Unpack

import pandas as pd

from ogive.api.storage import BankSource, load_bank
from ogive.banks.kind import Gains
from ogive.banks.kinds import kind_of
from ogive.core.options.bank_tables import BankOptions
from ogive.core.options.banks import ChangeOptions
from ogive.core.options.declaring import given
from ogive.core.options.functions import with_options
from ogive.core.results import PersonResult
from ogive.data.pairing import Pairing
from ogive.data.responses import Responses
from ogive.io.banks.for_reading import scoring_by
from ogive.io.reading import Data, as_responses, reading_options
from ogive.io.tables.decoding import takes_encoding
from ogive.present.findings import PROBLEM
from ogive.present.skills.findings_learners import find_in_scores
from ogive.results.change import SITTINGS, Change
from ogive.skills.scoring import classifying


@takes_encoding
@with_options
def change(
    before: Data,
    after: Data,
    bank: BankSource,
    **options: Unpack[ChangeOptions],
) -> Change:
    """Say who changed between two sittings, which may have different items of one bank.

    Args:
        before: `Responses`, or anything that `ogive.read` takes. Its options apply to both.
        after: The later sitting. Persons are matched by id.
        bank: A bank, or anything that `ogive.load_bank` takes.
    """
    bank = load_bank(bank, **given(options, BankOptions))
    reading = reading_options(options)
    kind = kind_of(bank)
    accepted = kind.accepted(certainty=options["certainty"])
    kind.accepted(reverse=reading.get("reverse"))
    purpose = scoring_by(bank, options["group"])
    sittings = [as_responses(data, reading, purpose) for data in (before, after)]
    group = sittings[1].class_field(options["group"])
    gains = kind.change(sittings, bank, **accepted)
    paired = sittings[1].take(gains.pairing.after)
    return Change(
        persons=_named(gains.persons, paired),
        unmatched=gains.pairing.unmatched,
        summary=_summary(gains.before, gains.after, gains.pairing) | gains.summary,
        paired=paired,
        group=group,
        skills=gains.skills,
        findings=_problems(gains),
    )


def _problems(gains: Gains) -> pd.DataFrame | None:
    """The problems of either sitting, where its scores have findings."""
    tables = []
    for when, scores in zip(SITTINGS, (gains.before, gains.after), strict=True):
        if not isinstance(scores, classifying.SkillScores):
            return None
        found = find_in_scores(scores)
        tables.append(found.assign(title=f"{when.capitalize()}: " + found["title"].astype("str")))
    findings = pd.concat(tables)
    return findings[findings["level"] == PROBLEM].reset_index(drop=True)


def _named(table: pd.DataFrame, paired: Responses) -> pd.DataFrame:
    """The table with the ids and the person fields of the later sitting."""
    return paired.with_fields(pd.concat([pd.DataFrame({"person": paired.persons}), table], axis=1))


def _summary(first: PersonResult, second: PersonResult, pairing: Pairing) -> dict[str, Any]:
    notes = [
        f"{when.capitalize()}: {note}"
        for when, scores in zip(SITTINGS, (first, second), strict=True)
        for note in (*scores.summary["reading_notes"], *scores.notes)
    ]
    return {
        "source": second.summary["source"],
        "inputs": [first.summary["source"], second.summary["source"]],
        "before": first.summary,
        "after": second.summary,
        "persons": len(pairing.before),
        "unmatched": len(pairing.unmatched),
        "notes": notes,
    }
