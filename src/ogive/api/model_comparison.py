"""`ogive.compare_models`."""

import pandas as pd

from ogive.core.errors import InputError
from ogive.core.results import WithPersons
from ogive.irt.calibration.model_comparison import compare_calibrations
from ogive.results.calibration import Calibration
from ogive.results.diagnosis import Diagnosis
from ogive.skills.checks import model_tests


def compare_models(*results: Calibration | Diagnosis) -> pd.DataFrame:
    """AIC and BIC of models of the same responses, and likelihood-ratio tests of nested ones.

    A calibration is tested against the largest in which it is nested, whose row is `against`. Its
    gain in fit and the change in the persons' measures are from that with the fewest parameters.

    Args:
        results: Two or more results of `ogive.calibrate`, all by MML or all by CML, such as the
            Rasch model and the 2PL. Or two or more of `ogive.diagnose`.
    """
    if any(isinstance(result, WithPersons) and result.is_streamed for result in results):
        raise InputError(
            "A streamed result does not keep its responses, so it cannot be compared. Fit the "
            "models with stream=False, or compare each result's `sample`."
        )
    calibrations = [result for result in results if isinstance(result, Calibration)]
    diagnoses = [result for result in results if isinstance(result, Diagnosis)]
    if len(results) < 2 or len(results) not in (len(calibrations), len(diagnoses)):
        raise InputError(
            "compare_models takes two or more results of `calibrate`, or two or more of "
            "`diagnose`, each as an argument of its own."
        )
    return (
        compare_calibrations(calibrations)
        if calibrations
        else model_tests.compare_models(diagnoses)
    )
