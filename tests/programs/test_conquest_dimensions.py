"""ConQuest's command files with several dimensions: against its output, and against `calibrate`."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from support import assert_close, reference, simulate

import ogive
from ogive import InputError

EXAMPLE = """datafile ex7.dat;
format id 1-5 responses 12-23;
labels << ex7.lab;
key 111111111111 ! 1;
score (0,1) (0,1) () ! items(1-6);
score (0,1) ( ) (0,1) ! items (7-12);
model item;
estimate;
show ! estimates=latent, tables=1:2:3:9 >> ex7a.shw;
itanal >> ex7a.itn;
show cases ! estimates=eap >> ex7a.eap;
"""
RATINGS = simulate(1, 200, (2,) * 4)[0].join(simulate(2, 200, (2,) * 4)[0].add_prefix("b"))
RATINGS.columns = [f"i{n}" for n in range(1, 9)]
AGES = 1 + RATINGS.index % 3
SCORES = "score (0,1,2) (0,1,2) () ! item(1-4); score (0,1,2) (0,0,0) (0,1,2) ! item(5-8);"
MEMBERS = {"Dimension_1": list(RATINGS)[:4], "Dimension_2": list(RATINGS)[4:]}


def numbers(text, pattern):
    return np.array(re.findall(pattern, text, re.MULTILINE), float)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder, data = (
        tmp_path_factory.mktemp("ex7"),
        pd.read_csv(reference("dimensions/conquest/ex7a.csv")),
    )
    rows = data.astype(str).itertuples()
    (folder / "ex7.dat").write_text("".join(f"{n:5}      {''.join(row)}\n" for n, *row in rows))
    labels = "".join(f"{n} {name}\n" for n, name in enumerate(data, 1))
    (folder / "ex7.lab").write_text(f"===> item\n{labels}")
    (folder / "ex7.cqc").write_text(EXAMPLE)
    return ogive.run(folder / "ex7.cqc")


@pytest.mark.parametrize(
    ("pattern", "tolerance"),
    [
        (r"^ \d+ +BSM\w+ +(\S+\d)\*? +(\S+)", 0.01),
        (r"Final Deviance: +(\S+)", 0.05),
        (r"estimated parameters: (\d+)", 0),
        (r"^CONSTANT +(\S+) \( *(\S+)\) +(\S+) \( *(\S+)\)", 0.01),
        (r"^Dimension_\d +(\d\S+) *$", 0.01),
        (r"^Variance +(\S+) +\(.*?\) +(\S+)", 0.01),
        (r"RELIABILITY: +(\S+)", 0.01),
        (r"^ (\d+) +BSM\w+ +\S+\*", 0),
        # ConQuest simulates its fit.
        (r"^ \d+ +BSM.*?\) +\S+ +(\S+) \(", 0.04),
    ],
)
def test_the_show_file_matches_conquests(example, pattern, tolerance):
    theirs = numbers(reference("dimensions/conquest/ex7a.shw").read_text(), pattern)
    ours = numbers(example.files["ex7a.shw"], pattern)
    assert theirs.size
    assert ours.shape == theirs.shape
    assert_close(ours, theirs, tolerance)


def test_the_eaps_match_conquests_simulated_ones(example):
    theirs = np.loadtxt(reference("dimensions/conquest/ex7a.eap"))
    ours = np.loadtxt(io.StringIO(example.files["ex7a.eap"]))
    assert np.sqrt(((ours - theirs) ** 2).mean(axis=0)).max() < 0.025
    assert_close(ours[:, [1, 4]], theirs[:, [1, 4]], 0.145)
    assert example.files["ex7a.eap"].index("\n") == 5 + 6 * 11


def run(folder, commands):
    rows = RATINGS.assign(age=AGES).astype(str).itertuples()
    lines = (f"{n:03} {''.join(answers)} {age}\n" for n, *answers, age in rows)
    (folder / "a.dat").write_text("".join(lines))
    (folder / "a.cqc").write_text(f"data a.dat; format pid 1-3 responses 5-12 age 14;\n{commands}")
    return ogive.run(folder / "a.cqc")


@pytest.mark.parametrize(
    ("commands", "options"),
    [
        ("model item + step;", {"model": "rsm"}),
        ("set constraints=cases; model item + item*step;", {"origin": "persons"}),
        ("regression age; model item + item*step;", {"regress": "age"}),
    ],
)
def test_a_run_equals_the_calibration(tmp_path, commands, options):
    outputs = "".join(f"show cases ! estimates={k} >> {k};" for k in ("wle", "mle", "latent"))
    found = run(tmp_path, f"{SCORES} {commands} estimate; show >> shw; {outputs}")
    wanted = ogive.calibrate(
        RATINGS.assign(age=AGES), items=list(RATINGS), dimensions=MEMBERS, **options
    )
    assert_close(found.steps["difficulty"], wanted.steps["difficulty"], 1e-3)
    assert "TERM 2" in found.files["shw"]
    alone = ogive.score(RATINGS, wanted.bank.dimension("Dimension_2"), estimator="wle").persons
    wles = np.loadtxt(io.StringIO(found.files["wle"]))
    assert_close(wles[:, [4, 7, 9]], alone[["raw_score", "measure", "se"]].astype(float), 2e-3)
    case = found.files["latent"].splitlines()[:8]
    eaps = wanted.persons.loc[0, ["measure_Dimension_1", "measure_Dimension_2"]].astype(float)
    assert_close(np.array(case[6].split(), float), eaps, 2e-3)
    assert "bank.json" in ogive.save(found, tmp_path / "out", diagnostics=False)


def test_exported_parameters_anchor_another_run(tmp_path):
    model = f"{SCORES} model item + item*step;"
    first = run(tmp_path, f"{model} set constraints=cases; estimate; export parameters >> a.prm;")
    (tmp_path / "a.prm").write_text(first.files["a.prm"])
    anchoring = "set constraints=none; import anchor_parameters << a.prm;"
    second = run(tmp_path, f"{model} {anchoring} estimate; export covariance >> a.cov;")
    covariances = np.loadtxt(io.StringIO(second.files["a.cov"]))[:, 2]
    assert_close(covariances, first.dimensions["covariance"][[0, 1, 3]], 2e-3)
    assert_close(second.populations["mean"], [0, 0], 2e-3)


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("score (0,1,2) (0,1,2) (0,1,2) ! item(1); model item;", "within-item"),
        (f"{SCORES} score (0,1,2) () (0,1,2) ! item(1); model item;", "item 1 .* within-item"),
        ("score (0,1,2) () (0,1,2) ! item(2-8); model item;", "none names item 1"),
        (f"{SCORES} delete ! item(5-8); model item;", "no item is on dimension 2"),
        (f"{SCORES} model item + age;", "several dimensions"),
        (f"{SCORES} regression age; set constraints=cases; model item;", "and a regression"),
        (
            f"{SCORES} import anchor_covariance << a.dat; model item;",
            "by items under constraints=none",
        ),
    ],
)
def test_what_cannot_be_followed_is_refused(tmp_path, commands, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, f"{commands} estimate;")
