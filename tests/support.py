"""Simulated data and shared reference files. Nothing here uses Ogive, so it can judge Ogive."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
ORACLES = Path(__file__).parent / "oracles"


def reference(name):
    path = REFERENCE / name
    if not path.exists():
        pytest.skip("the real reference data (../shared/reference) are not beside this checkout")
    return path


def liking():
    lines = reference("winsteps/liking/control.txt").read_text().split("END NAMES")[1].splitlines()
    return np.array([list(line[:25]) for line in lines[1:] if line.strip()], int)


def winsteps_table(text):
    """The numeric fields of an IFILE or a PFILE."""
    names, *rows = (line.lstrip(";").split()[:18] for line in text.splitlines()[1:])
    return pd.DataFrame(rows, columns=names).astype(float)


def load_json(path):
    return json.loads(Path(path).read_text("utf-8"))


def make_steps(rng, tops, spread=1.0, shared=False):
    """Each item's Masters steps, with the item measures centred on 0."""
    measures = rng.normal(0, spread, len(tops))
    measures -= measures.mean()
    steps = []
    for measure, top in zip(measures, tops, strict=True):
        taus = np.linspace(-1, 1, top) * (top > 1) + (0 if shared else rng.normal(0, 0.3, top))
        steps.append(measure + taus - taus.mean())
    return steps


def respond(rng, abilities, steps):
    """Partial credit responses. `abilities` is (persons,) or (persons, items)."""
    abilities = np.broadcast_to(
        np.reshape(abilities, (len(abilities), -1)), (len(abilities), len(steps))
    )
    columns = {}
    for i, own in enumerate(steps):
        logits = np.arange(len(own) + 1) * abilities[:, [i]] - np.append(0, np.cumsum(own))
        columns[f"q{i + 1}"] = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return pd.DataFrame(columns)


def simulate(seed, persons=300, tops=(1,) * 8, mean=0.2, sd=1.1, missing=0.0, shared=False):
    """Responses, the steps behind them, and the abilities."""
    rng = np.random.default_rng(seed)
    steps, abilities = make_steps(rng, tops, shared=shared), rng.normal(mean, sd, persons)
    frame = respond(rng, abilities, steps)
    return frame.mask(rng.random(frame.shape) < missing) if missing else frame, steps, abilities


def steps_of(result):
    """A result's step difficulties, as a list for each item."""
    return [rows.to_numpy() for _, rows in result.steps.groupby("item", sort=False)["difficulty"]]


def assert_close(actual, expected, tolerance):
    np.testing.assert_allclose(
        np.asarray(actual, float), np.asarray(expected, float), rtol=0, atol=tolerance
    )
