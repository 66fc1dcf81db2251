"""What holds for the result of every verb."""

import contextlib
import pickle
from dataclasses import FrozenInstanceError, fields

import pandas as pd
import pytest

import ogive
from ogive.irt.checks.review import CHECKS

SURVEY, SKILLS, Q = "simulated-survey.csv", "simulated-skills.csv", "simulated-skills.q.csv"
CLASS = {"data": "simulated-class.csv", "key": "simulated-class.key.csv"}
STUDY = {"replications": 1, "examinees": 50, "bank": {"skills": [3], "items": 20}}


def scale():
    return ogive.calibrate(SURVEY).bank


def skills():
    return ogive.diagnose(SKILLS, Q, model="dina", starts=1).bank


def change(bank):
    before, after = (ogive.generate(bank, 40, seed=seed).responses for seed in (1, 2))
    return ogive.change(before, after, bank)


VERBS = {
    "calibrate": lambda: ogive.calibrate(**CLASS, cuts=0, history=True),
    "calibrate by jmle": lambda: ogive.calibrate(**CLASS, method="jmle", bias_correction=True),
    "calibrate a stream": lambda: ogive.calibrate(**CLASS, stream=True),
    "diagnose": lambda: ogive.diagnose(SKILLS, Q, model="dina", starts=1, compare="dino"),
    "diagnose a stream": lambda: ogive.diagnose(SKILLS, Q, model="dina", starts=1, stream=True),
    "score": lambda: ogive.score(SURVEY, scale()),
    "score a stream": lambda: ogive.score(SURVEY, scale(), stream=True),
    "score skills": lambda: ogive.score(SKILLS, skills()),
    "score skills in a stream": lambda: ogive.score(SKILLS, skills(), stream=True),
    "compare": lambda: ogive.compare(**CLASS, transpose=True),
    "compare models": lambda: ogive.compare(SURVEY, models="rsm,grm"),
    "reliability": lambda: ogive.reliability(
        "simulated-short.csv", constructs="simulated-short.constructs.csv", replications=2
    ),
    "simulate": lambda: ogive.simulate(scale(), length=4, examinees=50, seed=1),
    "simulate skills": lambda: ogive.simulate(skills(), length=4, examinees=50, seed=1),
    "study": lambda: ogive.study(STUDY),
    "change": lambda: change(scale()),
    "change in skills": lambda: change(skills()),
    "run winsteps": lambda: ogive.run("simulated-quiz.ctl"),
    "run conquest": lambda: ogive.run("simulated-quiz.cqc"),
    "inspect": lambda: ogive.inspect(SURVEY),
    "generate": lambda: ogive.generate(scale(), 20, seed=1),
    "check_q": lambda: ogive.check_q(Q),
}


@pytest.fixture(scope="module", autouse=True)
def examples(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("examples")):
        ogive.copy_examples(".")
        yield


@pytest.mark.parametrize("verb", VERBS)
def test_each_saved_table_is_an_attribute_and_survives_pickling(verb, tmp_path):
    result = VERBS[verb]()
    fresh, summary = pickle.loads(pickle.dumps(result)), repr(result.summary)
    written = set(ogive.save(result, tmp_path, report=False)) - set(result.texts())
    names = [name.removesuffix(".csv") for name in written if name.endswith(".csv")]
    tables = {name: getattr(result, name) for name in names}
    reviewed = pickle.loads(pickle.dumps(result))

    assert tables
    for name, table in tables.items():
        assert len(table) == len(pd.read_csv(tmp_path / f"{name}.csv")), name
        for twin in (fresh, reviewed):
            pd.testing.assert_frame_equal(getattr(twin, name), table, obj=name)
    for twin in (result, fresh, reviewed):
        assert type(twin) is type(result)
        assert repr(twin.summary) == summary
        assert str(twin) == str(result)


def test_each_check_is_a_function_and_a_documented_attribute():
    assert set(CHECKS) == set(ogive.diagnostics.__all__)
    assert all(getattr(ogive.Calibration, name).__doc__ for name in CHECKS)
    result = ogive.calibrate(SURVEY, dif="cohort")
    pd.testing.assert_frame_equal(result.dif, ogive.diagnostics.dif(result, "cohort"))
    assert result.decisions.empty


@pytest.mark.parametrize("verb", ["calibrate", "diagnose a stream", "run conquest"])
def test_the_summary_is_made_from_the_typed_fields(verb):
    result = VERBS[verb]()
    for record in (result.data_used, result.estimation):
        for name in {field.name for field in fields(record)} & set(result.summary):
            assert repr(result.summary[name]) == repr(getattr(record, name))
    assert list(result.summary)[:2] == ["source", "persons"]
    result.summary["notes"].append("Of my own.")
    assert "Of my own." not in result.notes
    with pytest.raises(FrozenInstanceError):
        result.estimation.converged = False
