"""ConQuest command files: against ConQuest's output, and against `calibrate` on the same scores."""

import contextlib
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_close, reference, simulate

import ogive
from ogive import InputError

RATINGS = simulate(1, 150, (2,) * 5)[0]
PERSONS = RATINGS.assign(sex=1 + RATINGS.index % 2, age=RATINGS["q1"] + RATINGS.index % 5)
START = "datafile C:\\Data\\A.DAT;\nformat pid 1-3 responses 5-9 sex 11 age 13;\n"


def command_file(folder, commands, start=START):
    rows = PERSONS.astype(str).itertuples()
    (folder / "a.dat").write_text(
        "".join(f"{n:03} {''.join(answers)} {sex} {age}\n" for n, *answers, sex, age in rows)
    )
    (folder / "a.cqc").write_text(start + commands)
    return folder / "a.cqc"


def numbers(text, pattern):
    return np.array(re.findall(pattern, text, re.MULTILINE), float)


def term(text, number):
    """Estimate and error; NaN where a row has none."""
    body = text.split(f"TERM {number}:")[1].split("An asterisk")[0]
    rows = [
        re.findall(r"-?\d+\.\d{3}", line) for line in body.splitlines() if re.match(r" +\d", line)
    ]
    return np.array([[*row, np.nan, np.nan][:2] for row in rows], float)


def population(text):
    return numbers(text, r"^(?:CONSTANT|Variance) +(\S+)")


def test_a_keyed_test_matches_conquest():
    ours = ogive.run(reference("conquest/keyed/ex1.cqc")).files

    def compare(name, pattern, tolerance):
        expected = numbers(reference(f"conquest/keyed/{name}").read_text(), pattern)
        assert expected.size
        assert_close(numbers(ours[name], pattern), expected, tolerance + 1e-9)

    compare("ex1.shw", r"^ \d +q\d +(\S+?)\*? +(\S+)", 0.001)
    compare("ex1.shw", r"^(?:CONSTANT|Variance) +(\S+) +\( *(\S+)\)", 0.001)
    compare("ex1.shw", r"Final Deviance: +(\S+)", 0.001)
    compare("ex1.shw", r"^ \d +q.* (\d\.\d\d) \(.* (\d\.\d\d) \(", 0.04)
    for name in ("ex1_mle.eqv", "ex1_wle.eqv"):
        compare(name, r"^ +(\d\.\d+) +(\S+) +(\S+)", 0.001)
    compare("ex1.itn", r"^ +(\d) +(\d\.00) +(\d+) +(\S+) +(\S+) +(\S+)\(", 0.01)
    compare(
        "ex1.itn",
        r"^(?:Mean|Variance|Skewness|Kurtosis|Coefficient Alpha|Standard [a-zD ]+) +(\S+)",
        0.01,
    )
    assert [len(ours[f"ex1_{n:02}.pv"].splitlines()) for n in (5, 10)] == [1209 * 8, 1209 * 13]


def test_a_group_and_its_interaction_match_conquest():
    ours = ogive.run(reference("conquest/dif/dif.cqc")).files["dif.shw"]
    theirs = reference("conquest/dif/dif.shw").read_text()
    assert_close(*(numbers(shown, r"Final Deviance: +(\S+)") for shown in (ours, theirs)), 0.05)
    # Everyone passed items 1 and 2. Where ConQuest stopped on their way to infinity set its origin.
    shift = term(theirs, 1)[2:, 0].mean()
    assert_close(term(ours, 1)[2:, 0], term(theirs, 1)[2:, 0] - shift, 0.01)
    assert_close(population(ours), population(theirs) - [shift, 0], 0.01)
    assert_close(term(ours, 2)[:, 0], term(theirs, 2)[:, 0], 0.01)
    assert_close(*(term(shown, 3)[:, 0].reshape(2, 20)[:, 2:] for shown in (ours, theirs)), 0.01)


@pytest.mark.parametrize("name", ["ex2.shw", "ex2a.shw", "ex2b-2.shw"])
def test_a_show_file_is_a_bank(name):
    path = reference(f"conquest/output_only/{name}")
    bank, text = ogive.load_bank(path), path.read_text()
    assert_close(bank.model.measures, term(text, 1)[:, 0], 0.001)
    assert_close([bank.population.mean, bank.population.variance], population(text), 0)
    taus = term(text, 2)[:, 0]
    first = np.array(bank.items[0].steps) - bank.model.measures[0]
    assert_close(first, taus[~np.isnan(taus)][: len(first)], 0.002)


def test_reliability_starts_from_conquests_files():
    show, cases = (reference(f"conquest/output_only/ex2a.{suffix}") for suffix in ("shw", "eap"))
    table = ogive.reliability(show, persons=cases, replications=2).reliability.set_index("estimate")
    printed = numbers(show.read_text(), r"EAP/PV RELIABILITY: +(\S+)")
    assert_close(table["value"]["orig.EAP.conquest"], printed, 0.01)


SAME_AS = {
    "model item + step;": {"model": "rsm"},
    "model item + item*step;": {},
    "set constraints=cases; model item + item*step;": {"population_mean": 0},
    "key 12210 ! 1; model item;": {"key": dict(zip(RATINGS, "12210", strict=True))},
    "recode (2) (1); model item;": {"collapse": "2=1"},
    "score (0,1,2) (2,1,0) ! items(2,4-5); model item + item*step;": {"reverse": "q2,q4,q5"},
    "codes 0,1; model item;": {"missing": 2},
    "regression age; model item + item*step;": {"regress": "age"},
    "model item - sex + item*step;": {"regress": "sex=1"},
}


@pytest.mark.parametrize("commands", SAME_AS)
def test_a_command_does_what_the_option_does(commands, tmp_path):
    outputs = "estimate; show; itanal; show cases ! estimates=eap; export parameters;"
    ours = ogive.run(command_file(tmp_path, commands + outputs))
    expected = ogive.calibrate(PERSONS, items="q*", **SAME_AS[commands])
    assert_close(ours.steps["difficulty"], expected.steps["difficulty"], 1e-5)
    assert_close(term(ours.files["show.txt"], 1)[:, 0], expected.items["measure"], 0.001)


@pytest.mark.parametrize("model", ["item + step", "item + item*step"])
def test_its_output_anchors_another_run_and_is_a_bank(model, tmp_path):
    outputs = (
        "estimate; show >> a.shw; export parameters >> a.prm; show cases ! estimates=wle >> a.wle;"
    )
    first = ogive.run(command_file(tmp_path, f"model {model}; {outputs}"))
    ogive.save(first, tmp_path, diagnostics=False)
    for name in ("a.shw", "a.prm#items"):
        steps = [item.steps for item in ogive.load_bank(tmp_path / name).items]
        assert_close(steps, [item.steps for item in first.bank.items], 0.002)
    second = ogive.run(
        command_file(tmp_path, f"model {model}; import anchor_parameters << a.prm; estimate;")
    )
    assert set(second.items["status"]) == {"anchored"}
    assert_close(second.steps["difficulty"], first.steps["difficulty"], 1e-4)
    study = ogive.reliability(tmp_path / "a.shw", persons=tmp_path / "a.wle", replications=1)
    assert_close(study.constructs["administered"], first.summary["reliability"]["WLE"], 1e-4)


def test_generated_data_have_the_distribution_asked_for(tmp_path):
    commands = (
        "generate ! nitems=20, npersons=4000, abilitydist=normal(0.5:2) >> g.dat, items.txt;"
        "datafile g.dat; format responses 1-20; model item; estimate;"
    )
    result = ogive.run(command_file(tmp_path, commands, ""))
    truth = np.array(result.files["items.txt"].split(), float)
    assert_close(result.items["measure"], truth - truth.mean(), 0.15)
    assert_close(result.populations[["mean", "variance"]], [[0.5 - truth.mean(), 2]], 0.15)


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        (
            "categorise age; model item;",
            "line 3: 'categorise age' is no command that Ogive supports",
        ),
        (
            "score (0,1) (0,1) (0,1); model item;",
            "line 3: score: it scores items on dimensions 1 and 2 at once. That is a within-item",
        ),
        ("model item + sex*age;", "line 3: model: the model item . sex.age would change"),
        ("score (0,1,2) (0,0.5,1); model item;", "not a whole number"),
        ("format responses 1-999999999; model item;", "line 3: format: '999999999' must be"),
        ("key 12 ! 1; model item;", "line 3: key: it has 2 characters"),
        ("generate ! npersons=999999999;", "line 3: generate"),
    ],
)
def test_what_it_cannot_follow_stops_the_run(commands, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        ogive.run(command_file(tmp_path, commands + "estimate;"))


PIECES = st.sampled_from(
    [
        *SAME_AS,
        *("model item;", "model item + sex + item*sex;", "model item + sex + item*sex + step;"),
        *("set constraints=none;", "set constraints=cases;", "reset;", "regression sex age;"),
        *("codes 1;", "score (0,1,2) (0,2,4);", "format responses 5;", "labels 1 a ! item;"),
        *("caseweight age;", "keepcases 1 ! sex;", "dropcases 2,3 ! age;", "delete ! item(1,4);"),
    ]
) | st.builds(
    "{} {};".format,
    st.sampled_from(
        ["format", "codes", "key", "recode", "score", "set", "model", "let", "import", "generate"]
    ),
    st.lists(
        st.sampled_from([*'012-,()!=*+"% ', "item", "responses", "<<", ">>", "/*"]), max_size=8
    ).map("".join),
)
OUTPUTS = "estimate; show; itanal; export parameters; show cases; equivalence wle;"


@pytest.mark.slow
@settings(max_examples=150)
@given(st.lists(PIECES, max_size=3) | st.lists(st.text(max_size=30), max_size=2))
def test_any_text_gives_a_result_or_a_clear_error(tmp_path_factory, pieces):
    commands = "model item + step;" + "\n".join(pieces) + OUTPUTS
    with contextlib.suppress(InputError):
        assert (
            "Final Deviance"
            in ogive.run(command_file(tmp_path_factory.getbasetemp(), commands)).files["show.txt"]
        )


def test_no_parameter_is_invented_and_no_response_dropped_unseen(tmp_path):
    result = ogive.run(
        command_file(
            tmp_path,
            "recode (0,2) (1,1) ! item(3); key 11111 ! 1; model item; estimate; export parameters;",
        )
    )
    assert result.files == {}
    assert any("not exported, since i3" in note for note in result.notes)
    with pytest.raises(InputError, match="lists 2, but not 3"):
        ogive.run(command_file(tmp_path, "codes 0,1,2; recode (2) (3); model item; estimate;"))


def test_padded_codes_and_labels_with_numbers(tmp_path):
    path = command_file(
        tmp_path,
        'format responses 1-10 (a2); recode (1,2) (0,1); labels 1 "Add 1.250 kg" ! item;'
        "model item; estimate; show >> a.shw;",
    )
    (tmp_path / "a.dat").write_text("\n".join(RATINGS.map("{:02}".format).sum(axis=1)))
    ogive.save(ogive.run(path), tmp_path, diagnostics=False)
    bank = ogive.load_bank(tmp_path / "a.shw")
    assert bank.names[0] == "Add 1.250 kg"
    assert_close(bank.model.measures, ogive.calibrate(RATINGS // 2).items["measure"], 0.001)


def test_a_file_of_cases_keeps_ids_with_points_and_spaces(tmp_path):
    ids = ["p.one", "class 2", ""]
    lines = (f"{n:5} {pid:>10} 3.00 5.00 0.{n}0000 0.90000\n" for n, pid in enumerate(ids, 1))
    (tmp_path / "a.wle").write_text("".join(lines))
    bank = ogive.calibrate(RATINGS).bank
    assert list(ogive.generate(bank, tmp_path / "a.wle").truth["person"]) == [*ids[:2], "3"]
