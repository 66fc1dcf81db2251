"""`calibrate` with dimensions: its options, its awkward data and its files."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from correlated_scales import columns_of, simulate_scales, square
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ogive
from ogive.core.columns import dimensions


@pytest.fixture
def scales():
    return simulate_scales(1, 300, 3, 6, gap=0.5)[:2]


def says(result, words):
    return any(words in note for note in result.notes)


def test_the_command_writes_declared_columns(run, scales):
    frame, layout = scales
    frame.to_csv("data.csv", index=False)
    rows = [f"{item},{name}" for name, items in layout.items() for item in items]
    Path("layout.csv").write_text("\n".join(["item,dimension", *rows]))
    command = "calibrate data.csv --dimensions layout.csv --regress cohort --plausible-values 2"
    status, printed, _ = run(*command.split(), "--no-diagnostics", "--out", "out")
    assert status == 0
    assert "of 3 dimensions" in printed
    for table in dimensions.TABLES:
        declared = table.expanded(dimension=layout, n=[1, 2], field=["cohort"])
        names = {filled.name for c in declared for filled in c.expanded({"dimension": layout})}
        assert set(pd.read_csv(f"out/{table.file}")) <= names


def test_a_run_repeats_exactly():
    frame, layout, _ = simulate_scales(1, 100, 4, 5)
    first, again, other = (
        ogive.calibrate(frame, dimensions=layout, plausible_values=1, seed=s) for s in (1, 1, 2)
    )
    for name, table in pickle.loads(pickle.dumps(first)).tables().items():
        assert_frame_equal(table, again.tables()[name], check_exact=True)
    assert (columns_of(first, "pv1") != columns_of(other, "pv1")).all()


def test_units_and_origins(scales):
    frame, layout = scales
    plain = ogive.calibrate(frame, dimensions=layout)
    assert_allclose(plain.items.groupby("dimension")["measure"].mean(), 0, atol=1e-9)
    scaled = ogive.calibrate(frame, dimensions=layout, scale_mean=50, scale_unit=10)
    assert_allclose(columns_of(scaled, "measure"), 50 + 10 * columns_of(plain, "measure"))
    assert_allclose(square(scaled, "covariance"), 100 * square(plain, "covariance"))

    anchor = plain.items["measure"][0] + 3
    anchored = ogive.calibrate(frame, dimensions=layout, anchors={"d0q0": anchor})
    moved = columns_of(anchored, "measure") - columns_of(plain, "measure")
    assert_allclose(moved - [3, 0, 0], 0, atol=1e-3)
    assert says(anchored, "No item of d1, d2 is anchored")


def test_dimensions_that_coincide():
    frame, _, _ = simulate_scales(2, 300, 1, 30)
    layout = {f"part{n}": list(frame.columns[n::5]) for n in range(5)}
    result = ogive.calibrate(frame, dimensions=layout)
    assert result.converged
    assert result.summary["iterations"] < 25
    assert result.correlations.to_numpy().min() > 0.85
    assert says(result, "follows from the others")


@pytest.mark.parametrize("model", ["pcm", "2pl"])
def test_a_class_of_25(model):
    frame, layout, _ = simulate_scales(3, 25, 2, 6)
    frame["d0q0"] = 1
    result = ogive.calibrate(frame, dimensions=layout, model=model)
    assert result.converged
    assert np.isfinite(columns_of(result, "se")).all()
    assert result.items["status"][0] == "maximum score"
    assert np.isfinite(result.items["measure"]).all()


def test_a_skipped_dimension_is_predicted(scales):
    frame, layout = scales
    frame = frame.astype(dict.fromkeys(frame.columns[:-1], float))
    frame.loc[:49, layout["d0"]] = np.nan
    frame.iloc[-1, :-1] = np.nan
    result = ogive.calibrate(frame, dimensions=layout, plausible_values=1)
    means, covariance = result.populations["mean"].to_numpy(), square(result, "covariance")
    measures = columns_of(result, "measure") - means
    slopes = np.linalg.solve(covariance[1:, 1:], covariance[0, 1:])
    assert_allclose(measures[:50, 0], measures[:50, 1:] @ slopes, atol=1e-4)
    assert np.isnan([measures[-1], columns_of(result, "pv1")[-1]]).all()
    assert says(result, "50 persons answered nothing on some dimension")

    with pytest.raises(ogive.InputError, match="nobody of early answered d0"):
        ogive.calibrate(
            frame.assign(cohort=["early"] * 50 + ["late"] * 250), dimensions=layout, group="cohort"
        )
    frame.loc[50:, layout["d1"]] = np.nan
    with pytest.raises(ogive.InputError, match="nobody answered both d0 and d1"):
        ogive.calibrate(frame, dimensions=layout, assignment="random")


def test_repaired_items_keep_their_dimension(scales):
    frame, layout = scales
    repairs = {"testlet": "d1q0,d1q1", "split": "d2q3:cohort", "drop": "d0q0"}
    items = ogive.calibrate(frame, dimensions=layout, **repairs).items
    assert len(items) == 17
    assert (items["item"].str[:2] == items["dimension"]).all()


def test_an_item_without_a_dimension_can_be_dropped_as_advised(scales):
    frame, layout = scales
    layout["d0"] = layout["d0"][:2]
    with pytest.raises(ogive.InputError, match="no dimension to d0q2") as refusal:
        ogive.calibrate(frame, dimensions=layout)
    result = ogive.calibrate(frame, dimensions=layout, **refusal.value.fixes[0].options)
    assert says(result, "Only two items measure d0")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "cml"}, "method='mml'"),
        ({"estimator": "wle"}, "estimator='eap'"),
        ({"cuts": [0]}, "cuts"),
        ({"history": True}, "history"),
        ({"field_test": "d0q0"}, "field_test"),
        ({"population_mean": 0}, "population_mean"),
        ({"testlet": "d0q0,d1q0"}, "different dimensions"),
        ({"drop": "d0q[1-5]"}, "nobody answered two items of d0"),
        ({"dimensions": {"all": "d*"}}, "2 to 12"),
        ({"dimensions": {"all": "d*", "some": "d1*"}}, "both all and some"),
        ({"dimensions": {"all": "d*", "none": "x"}}, "matches nothing"),
    ],
)
def test_refusals(scales, options, words):
    frame, layout = scales
    with pytest.raises(ogive.InputError, match=words):
        ogive.calibrate(frame, **{"dimensions": layout} | options)
