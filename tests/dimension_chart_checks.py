"""What the chart of several dimensions must draw."""

import pandas as pd
import pytest
from subscale_samples import subscales

import ogive


def two_dimensions():
    data, table, _ = subscales(9, 200, count=2)
    return ogive.calibrate(data, dimensions=table)


def check_correlations(chart, result):
    drawn, columns = pd.DataFrame(chart.spec["layer"][-1]["data"]["values"]), ["low", "high"]
    assert drawn["correlation"].item() == pytest.approx(result.correlations.iloc[0, 1], abs=1e-3)
    assert drawn[columns].to_numpy() == pytest.approx(result.checks.pairs[columns].values, abs=1e-3)


CHECKS = {"dimension_correlations": (two_dimensions, check_correlations)}
