"""A streamed calibration with slopes is the one in memory."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sloped_items import answer, make_items
from support import assert_close

import ogive
from ogive.io.tables import parts
from ogive.streaming import chunks

MODELS = ["2pl", "3pl", "gpcm", "grm"] * 2


@pytest.fixture
def survey(monkeypatch, tmp_path):
    monkeypatch.setattr(parts, "CHUNK_CELLS", 6000)
    monkeypatch.setattr(chunks, "SAMPLE_ROWS", 500)
    rng = np.random.default_rng(1)
    items, sex, age = make_items(rng, MODELS), rng.integers(3, size=1500), rng.normal(size=1500)
    frame = answer(rng, items, rng.normal(0.4 * (sex > 0) + 0.3 * age), missing=0.1)
    frame.loc[[5, 900]] = np.nan
    fields = {"sex": np.array(["f", "m", "M"])[sex], "age": age, "w": rng.integers(1, 4, 1500)}
    frame.assign(**fields).to_csv(tmp_path / "survey.csv", index=False)
    named = {name: item.model for name, item in items.items()}
    return tmp_path / "survey.csv", {"model": "2pl", "item_models": named, "items": "q*"}


@pytest.mark.parametrize(
    "options",
    [{}, {"group": "sex", "weights": "w", "regress": "age"}, {"frequencies": "w", "drop": "q2"}],
)
def test_streamed_slopes_equal_those_in_memory(survey, options):
    path, usual = survey
    whole = ogive.calibrate(path, **usual, **options)
    streamed = pickle.loads(pickle.dumps(ogive.calibrate(path, stream=True, **usual, **options)))
    assert streamed.is_streamed
    assert streamed.converged
    assert len(streamed.stream.sample) < 1000
    for name in ("log_likelihood", "bic", "design_effect"):
        assert_close(streamed.summary[name], whole.summary[name], 1e-4)
    assert streamed.summary["persons"] == whole.summary["persons"]
    assert_close(streamed.bank.persons, whole.bank.persons, 1e-6)
    for name in ("items", "steps", "populations"):
        ours, theirs = (getattr(result, name) for result in (streamed, whole))
        errors = [column for column in theirs if column.endswith("se")]
        exact = theirs.columns.difference([*errors, "point_measure"])
        pd.testing.assert_frame_equal(ours[exact], theirs[exact], rtol=0, atol=1e-4)
        # The tail of the series behind the errors rests on the sample, which is tiny here.
        pd.testing.assert_frame_equal(ours[errors], theirs[errors], rtol=0.05)
    assert_close(streamed.persons[["wle", "eap"]], whole.persons[["wle", "eap"]], 1e-4)
