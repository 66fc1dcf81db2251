"""The questions that a test on a bank can try out in its unscored slots."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace

from ogive.adaptive.design import AnyBank
from ogive.banks.kinds import trait_of
from ogive.data.answers.questions import Question
from ogive.data.naming import match_names
from ogive.io.questions.sheets import ItemSheet
from ogive.io.questions.tables import read_questions
from ogive.io.side_tables.spare_columns import plain_heading
from ogive.irt.bank import Bank

# Beside a bank, these columns describe how it scores its own items.
_ON_SCORING = ("points", "marks", "weight", "reverse", "reversed")


def field_test_questions(sheet: ItemSheet | None, bank: AnyBank) -> list[Question]:
    """The bank's field-test items that the sheet has, and then its questions that are new."""
    trait = trait_of(bank)
    marked, new = set(trait.field_test_codes()), []
    if sheet is not None:
        names = sheet.table.texts("item")
        rows = match_names(sorted(trait.known_names()), names)
        marked &= rows.keys()
        if unknown := set(names).difference(rows.values()):
            questions = read_questions(_without_scoring(sheet), None)
            new = [question for question in questions if question.name in unknown]
    if trait.scale is None or not marked:
        return new
    return [*read_questions(sheet, _offering(trait.scale, marked)), *new]


def _offering(bank: Bank, names: Collection[str]) -> Bank:
    """The bank with just these items on offer, so that their questions are checked against it."""
    items = (
        replace(item, status="active" if item.name in names else "retired", extrapolated=False)
        for item in bank.items
    )
    return replace(bank, items=tuple(items))


def _without_scoring(sheet: ItemSheet) -> ItemSheet:
    named, whole = copy(sheet.table), sheet.table.table
    kept = [plain_heading(name) not in _ON_SCORING for name in whole.names]
    named.table = replace(whole, frame=whole.frame.loc[:, kept])
    return replace(sheet, table=named)
