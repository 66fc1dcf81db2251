"""Simulated samples of pupils in schools, whose truth is known."""

import numpy as np
import pandas as pd


def sampled_schools(seed, schools=60, size=20, items=16, questions=20):
    """Responses with a design and background fields, and each pupil's true measure.

    Girls are 0.3 logit higher, a unit of `ses` is worth 0.4, and the questions reflect five
    traits of the home, of which the first is worth 0.4 too.
    """
    rng = np.random.default_rng(seed)
    count, school = schools * size, np.repeat(np.arange(schools), size)
    girl, home = rng.random(count) < 0.5, rng.normal(size=(count, 5))
    ses = 0.6 * rng.normal(size=schools)[school] + 0.8 * rng.normal(size=count)
    of_school = 0.4 * rng.normal(size=schools)[school]
    truth = 0.3 * (girl - 0.5) + 0.4 * ses + 0.4 * home[:, 0] + of_school
    truth += 0.8 * rng.normal(size=count)
    columns = {
        "id": [f"p{n:04}" for n in range(1, count + 1)],
        "school": school + 1,
        "JKZONE": school // 2 + 1,
        "JKREP": school % 2,
        "TOTWGT": rng.uniform(20, 60, schools).round(1)[school],
        "sex": np.where(girl, "girl", "boy"),
        "ses": np.where(rng.random(count) < 0.04, np.nan, ses.round(2)),
    }
    for n in range(questions):
        answers = np.digitize(0.8 * home[:, n % 5] + 0.6 * rng.normal(size=count), [-0.8, 0, 0.8])
        columns[f"bq{n + 1:02}"] = pd.Series(answers + 1, dtype="Int64").mask(
            rng.random(count) < 0.02
        )
    for n, difficulty in enumerate(np.linspace(-1.5, 1.5, items), 1):
        columns[f"m{n:02}"] = (rng.logistic(size=count) < truth - difficulty).astype(int)
    return pd.DataFrame(columns), truth
