"""The tables of `assemble`."""

from ogive.core.columns.common import ITEM, MEASURE, SE
from ogive.core.columns.declaring import Column, ResultTable
from ogive.core.columns.reporting import SCALED

FORM = Column("form", label="Form")

FORMS = ResultTable(
    "forms",
    "Each form's items, from easy to hard",
    [FORM, Column("position", label="Position"), ITEM, MEASURE, Column("anchor", label="Anchor")],
)

SCORE_TABLE = ResultTable(
    "score_table",
    "Each raw score on each form",
    [FORM, Column("raw_score"), MEASURE, SE, *SCALED, Column("level")],
)

TARGETS = ResultTable(
    "targets",
    "Each form where the forms are held parallel: at the cuts, and across the population",
    [
        MEASURE,
        Column("cut", "whether it is a target", label="Cut"),
        FORM,
        Column("expected_score", label="Expected score"),
        Column("information", "per squared logit", label="Information"),
        Column("sem", label="Standard error"),
    ],
)

CURVES = ResultTable(
    "curves",
    "Each form along the scale",
    [
        FORM,
        MEASURE,
        Column("expected_score"),
        Column("information", "per squared logit"),
        Column("sem"),
    ],
)

BLUEPRINT = ResultTable(
    "blueprint",
    "Each constraint, if there is a blueprint",
    [
        Column("constraint", label="Constraint"),
        Column("min", label="Min", format="g"),
        Column("max", label="Max", format="g"),
        Column("bank", "its count or total among the usable items", label="Bank", format=",.10g"),
        Column("form_{form}", label="Form {form}", format="g"),
    ],
)

OVERLAP = ResultTable(
    "overlap",
    "Each pair of forms, if there are several",
    [FORM, Column("other"), Column("shared", "items besides the anchors")],
)

TABLES = (FORMS, SCORE_TABLE, TARGETS, CURVES, BLUEPRINT, OVERLAP)
