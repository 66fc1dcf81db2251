"""Ogive: Rasch measurement and skill diagnosis for tests and questionnaires.

The names load on first use, so that `import ogive` and `ogive --help` stay quick.
"""

from ogive.core.errors import InputError
from ogive.version import __version__
lazy import ogive.charts as charts
lazy import ogive.diagnostics as diagnostics
lazy from ogive.adaptive.live import AdaptiveTest, Sitting
lazy from ogive.api.adaptive import adaptive_test, simulate
lazy from ogive.api.assembly import assemble
lazy from ogive.api.bank_commands import edit_bank, export_bank, merge_banks, show_bank
lazy from ogive.api.banks import generate, score
lazy from ogive.api.calibration import calibrate
lazy from ogive.api.change import change
lazy from ogive.api.comparison import compare
lazy from ogive.api.diagnosis import check_q, diagnose
lazy from ogive.api.equating import equate
lazy from ogive.api.inspection import Inspection, inspect
lazy from ogive.api.model_comparison import compare_models
lazy from ogive.api.programs import run
lazy from ogive.api.reliability import reliability
lazy from ogive.api.repeating import repeat
lazy from ogive.api.reporting import form_tables, impact, scale_bank, score_reports
lazy from ogive.api.score_tables import information_table, score_table
lazy from ogive.api.storage import copy_examples, load_bank, save, save_bank
lazy from ogive.api.studies import study
lazy from ogive.data.generated import Generated
lazy from ogive.data.responses import Responses
lazy from ogive.io.banks.bank_schema import bank_schema
lazy from ogive.io.reading import read
lazy from ogive.irt.bank import Bank
lazy from ogive.irt.scoring.measuring import Scores
lazy from ogive.raters.bank import RaterBank
lazy from ogive.results.assembly import Assembly
lazy from ogive.results.bank_contents import BankContents
lazy from ogive.results.bank_export import ExportedBank
lazy from ogive.results.calibration import Calibration
lazy from ogive.results.change import Change
lazy from ogive.results.comparison import Comparison, ModelComparison
lazy from ogive.results.diagnosis import Diagnosis
lazy from ogive.results.dimensions import DimensionCalibration
lazy from ogive.results.equating import Equating
lazy from ogive.results.raters import RaterCalibration
lazy from ogive.results.reliability import ReliabilityStudy
lazy from ogive.results.repetition import Repetition
lazy from ogive.results.reporting import FormTables, Impact, ScaledBank, ScoreReports
lazy from ogive.results.simulation import Simulation
lazy from ogive.results.study import Study
lazy from ogive.server.serving import serve
lazy from ogive.skills.bank import SkillBank

__all__ = [
    "AdaptiveTest",
    "Assembly",
    "Bank",
    "BankContents",
    "Calibration",
    "Change",
    "Comparison",
    "Diagnosis",
    "DimensionCalibration",
    "Equating",
    "ExportedBank",
    "FormTables",
    "Generated",
    "Impact",
    "InputError",
    "Inspection",
    "ModelComparison",
    "RaterBank",
    "RaterCalibration",
    "ReliabilityStudy",
    "Repetition",
    "Responses",
    "ScaledBank",
    "ScoreReports",
    "Scores",
    "Simulation",
    "Sitting",
    "SkillBank",
    "Study",
    "__version__",
    "adaptive_test",
    "assemble",
    "bank_schema",
    "calibrate",
    "change",
    "charts",
    "check_q",
    "compare",
    "compare_models",
    "copy_examples",
    "diagnose",
    "diagnostics",
    "edit_bank",
    "equate",
    "export_bank",
    "form_tables",
    "generate",
    "impact",
    "information_table",
    "inspect",
    "load_bank",
    "merge_banks",
    "read",
    "reliability",
    "repeat",
    "run",
    "save",
    "save_bank",
    "scale_bank",
    "score",
    "score_reports",
    "score_table",
    "serve",
    "show_bank",
    "simulate",
    "study",
]
