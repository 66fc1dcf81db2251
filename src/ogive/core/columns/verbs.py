"""The tables that each command may write. Two of one name are for different kinds of bank."""

from ogive.core.columns import (
    adaptive,
    assembly,
    banks,
    calibration,
    change,
    checks,
    comparison,
    dimension_checks,
    dimensions,
    equating,
    marking,
    rater_checks,
    raters,
    reliability,
    reporting,
    skills,
)
from ogive.core.columns.common import FINDINGS, INSPECTED, RESPONSES, TRUTH
from ogive.core.columns.declaring import ResultTable

TABLES_OF: dict[str, tuple[ResultTable, ...]] = {
    "calibrate": (
        *calibration.TABLES,
        FINDINGS,
        *checks.TABLES,
        *raters.TABLES,
        *rater_checks.TABLES,
        *dimensions.TABLES,
        *dimension_checks.TABLES,
        *marking.OF_CALIBRATIONS,
    ),
    "inspect": (INSPECTED, *marking.OF_PLANS),
    "compare": comparison.TABLES,
    "reliability": (*reliability.TABLES, FINDINGS),
    "diagnose": (*skills.TABLES, FINDINGS),
    "check-q": (skills.Q_SKILLS,),
    "score": (calibration.PERSONS, skills.PERSONS, skills.GROUPS, FINDINGS, raters.PERSONS),
    "impact": (reporting.IMPACT,),
    "reports": (calibration.PERSONS, *reporting.OF_REPORTS),
    "change": (*change.TABLES, FINDINGS),
    "equate": (*equating.TABLES, FINDINGS),
    "generate": (RESPONSES, TRUTH),
    "bank": (*banks.TABLES, *reporting.OF_BANKS),
    "assemble": assembly.TABLES,
    "simulate": (*adaptive.SIMULATION_TABLES, FINDINGS),
    "study": adaptive.STUDY_TABLES,
    "run": (*calibration.TABLES, FINDINGS, *checks.TABLES, RESPONSES, TRUTH),
}
