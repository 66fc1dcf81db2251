"""Diagnosis models against CDM, a slow twin, and the truth of simulations."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from skill_data import chances_by_profile, likelihoods, sample
from support import ORACLES, assert_close, load_json, reference

import ogive
from ogive import InputError
from ogive.skills.estimators import patterns

MODELS = ["dina", "dino", "gdina", "acdm", "llm", "rrum", "nida"]
METHODS = st.sampled_from(["bayes", "ml"])


@pytest.mark.parametrize(
    ("name", "model"), [("fraction", "dina"), ("ecpe", "dina"), ("ecpe", "dino"), ("ecpe", "gdina")]
)
def test_real_data_against_cdm(run, name, model):
    cdm = load_json(reference(f"diagnosis/{name}.json"))[model]
    files = reference(f"diagnosis/{name}.csv"), "--q", reference(f"diagnosis/{name}.q.csv")
    files += "--method", "ml"
    code, printed, _ = run(
        "diagnose", *files, "--model", model, "--out", "o", *["--no-monotone"] * (model == "gdina")
    )
    summary, items = load_json("o/summary.json"), pd.read_csv("o/items.csv")
    assert (code, summary["converged"]) == (0, True)
    assert summary["log_likelihood"] > cdm.get("loglik", cdm.get("loglik_unconstrained")) - 0.05
    for key in {"guess", "slip"} & set(cdm):
        assert_close(items[key], cdm[key], 0.005)
    assert ("256 profiles fall into only 58 classes" in printed) == (name == "fraction")


def test_the_default_model_warns_of_the_fraction_datas_profiles_too():
    result = ogive.diagnose(
        reference("diagnosis/fraction.csv"), reference("diagnosis/fraction.q.csv")
    )
    assert result.summary["if_all_skills_are_needed"]["distinguishable_profiles"] == 58
    assert "The items may not tell all the profiles apart" in set(result.findings["title"])


@pytest.mark.parametrize("model", ["dina", "dino", "gdina", "acdm", "llm", "rrum"])
def test_stored_cdm_results(model):
    cdm = load_json(ORACLES / "cdm.json")[model]
    result = ogive.diagnose(
        ORACLES / "skills.csv", ORACLES / "skills.q.csv", model=model, monotone=False, method="ml"
    )
    assert_close(result.summary["log_likelihood"], cdm["log_likelihood"], 0.05)
    assert_close(result.items[["guess", "slip"]].T, [cdm["guess"], cdm["slip"]], 0.005)
    assert result.summary["parameters"] == cdm["parameters"]
    assert_close(result.item_fit["rmsea"], cdm["rmsea"], 0.002)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_recovers_its_parameters(model):
    frame, q, mastery, truth = sample(1, model, 20_000, missing=0.1)
    result = ogive.diagnose(frame, q, model=model, starts=2)
    true = np.concatenate(
        [chances[[0, -1]] if model in ("dina", "dino") else chances for chances in truth.values()]
    )
    errors = result.chances["chance"] - true
    assert result.converged
    assert np.sqrt(np.mean(errors**2)) < 0.015
    assert np.abs(errors / result.chances["se"]).max() < 4
    assert_close(result.skills["prevalence"], mastery.mean(axis=0), 0.015)
    assert np.diff(result.summary["log_likelihood_history"]).min() > -0.05  # single precision
    assert "problem" not in set(result.findings["level"])


@pytest.mark.parametrize(
    ("model", "population"),
    [("dina", "saturated"), ("gdina", "higher-order"), ("llm", "saturated")],
)
@pytest.mark.slow
def test_intervals_cover(model, population):
    covered = []
    for seed in range(30):
        frame, q, _, truth = sample(seed, model, 1500)
        items = ogive.diagnose(frame, q, model=model, population=population, starts=1).items
        true = np.array([[chances[0], 1 - chances[-1]] for chances in truth.values()])
        covered.append(
            np.abs(items[["guess", "slip"]] - true)
            < 1.96 * items[["guess_se", "slip_se"]].to_numpy()
        )
    assert 0.93 <= np.mean(covered) <= 0.97


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from(MODELS), st.sampled_from([0, 0.3]), METHODS)
def test_likelihood_learners_and_discrimination_against_the_twin(seed, model, missing, method):
    frame, q, _, _ = sample(seed, model, 120, 14, 3, missing)
    result = ogive.diagnose(frame, q, model=model, method=method, smoothing=0, starts=1)
    joint = likelihoods(frame, result.bank) * result.bank.population
    assert_close(result.summary["log_likelihood"], np.log(joint.sum(axis=1)).sum(), 1e-7)
    joint = likelihoods(frame, result.bank) ** result.bank.evidence_weight * result.bank.population
    posterior = joint / joint.sum(axis=1, keepdims=True)
    assert_close(
        result.persons.filter(regex="^p_"), posterior @ list(product([0, 1], repeat=3)), 1e-9
    )
    assert_close(result.persons["profile_probability"], posterior.max(axis=1), 1e-9)
    for spelled, best in zip(result.persons["profile"], posterior.argmax(axis=1), strict=True):
        assert all(ours in ("?", true) for ours, true in zip(spelled, f"{best:03b}", strict=True))
    p = chances_by_profile(result.bank)
    u, v = p[:, None], p[None]
    assert_close(
        result.items["discrimination"],
        (u * np.log(u / v) + (1 - u) * np.log((1 - u) / (1 - v))).sum(axis=(0, 1)) / 56,
        1e-9,
    )
    # Monotone: no skill lowers any chance.
    assert min(np.diff(p.reshape(2, 2, 2, -1), axis=k).min() for k in range(3)) > -1e-6
    parts = [
        ogive.score(frame[rows].iloc[:, ::-1], result.bank).persons
        for rows in (slice(1), slice(1, None))
    ]
    assert_close(pd.concat(parts).filter(regex="^p_"), result.persons.filter(regex="^p_"), 1e-12)


def test_the_monotone_fit_is_the_constrained_optimum():
    frame, q, _, _ = sample(2, "dina", 150, 11, 3)
    frame["q1"] = 1 - frame["q1"]
    result, free = (
        ogive.diagnose(frame, q, smoothing=0, monotone=m, method="ml") for m in (True, False)
    )
    assert free.items["guess"][0] > 1 - free.items["slip"][0]
    assert_close(result.items["guess"][0], 1 - result.items["slip"][0], 1e-6)
    for name in ("q10", "q11"):
        needs = np.flatnonzero(q.loc[name])
        groups = (
            np.array(list(product([0, 1], repeat=3)))[:, needs] @ 2 ** np.arange(len(needs))[::-1]
        )
        others = likelihoods(frame.assign(**{name: np.nan}), result.bank) * result.bank.population
        rises = [(g, g | 1 << k) for g in range(2 ** len(needs)) for k in range(len(needs))]
        answers = frame[[name]].to_numpy()
        best = minimize(
            lambda p, others=others, groups=groups, x=answers: (
                -np.log((others * np.where(x, p[groups], 1 - p[groups])).sum(axis=1)).sum()
            ),
            np.full(2 ** len(needs), 0.5),
            bounds=[(1e-6, 1 - 1e-6)] * 2 ** len(needs),
            constraints={
                "type": "ineq",
                "fun": lambda p, rises=rises: [p[b] - p[a] for a, b in rises],
            },
        )
        assert_close(-best.fun, result.summary["log_likelihood"], 0.01)


def test_blocks_frequencies_and_order_change_nothing(monkeypatch):
    frame, q, _, _ = sample(3, "acdm", 400, missing=0.1)
    times = np.random.default_rng(0).integers(1, 4, 400)
    first = ogive.diagnose(frame.loc[frame.index.repeat(times)], q, model="acdm", starts=1)
    monkeypatch.setattr(patterns, "_BLOCK_VALUES", 100)
    monkeypatch.setattr(patterns, "_THREADED_VALUES", 0)
    second = ogive.diagnose(
        frame.assign(n=times)[::-1], q[::-1], model="acdm", starts=1, frequencies="n"
    )
    assert_close(second.chances[["chance", "se"]], first.chances[["chance", "se"]], 1e-3)
    assert_close(second.summary["bic"], first.summary["bic"], 1e-3)


def test_populations_and_their_comparison():
    frame, q, _, _ = sample(4, persons=5000, slope=1.5)
    results = [
        ogive.diagnose(frame, q, model="dina", population=kind, starts=1)
        for kind in ("independent", "higher-order", "saturated")
    ]
    table = ogive.compare_models(*results)
    assert list(table["parameters"]) == [48 + 4, 48 + 8, 48 + 15]
    assert table["p"][0] < 1e-9 < 0.01 < table["p"][1]
    assert_close(results[1].run.populations[0].values[4:], 1.5, 0.25)
    models = ogive.diagnose(frame, q, compare="dina,dino", starts=1).models.set_index("model")
    assert models["p"]["DINO"] < 1e-9 < 0.01 < models["p"]["DINA"]


def test_a_hierarchy_rules_profiles_out_and_smoothing_keeps_the_rest_possible():
    frame, q, mastery, _ = sample(5, persons=150)
    result = ogive.diagnose(frame[mastery[:, 0] >= mastery[:, 1]], q, hierarchy="s1>S2")
    population = np.reshape(result.bank.population, (2, 2, 4))
    assert (population[0, 1] == 0).all()
    assert np.count_nonzero(population > 1e-4) == result.summary["profiles"] == 12
    assert not result.persons["profile"].str.startswith("01").any()
    with pytest.raises(InputError, match="circle"):
        ogive.diagnose(frame, q, hierarchy="s1>s2>s3>s1")


def test_verdicts_rest_on_the_learners_own_answers():
    table = pd.DataFrame(
        {
            "item": list("abcdef"),
            "guess": 0.1,
            "slip": 0.1,
            "x": [1, 1, 1, 1, 0, 0],
            "y": [0, 0, 1, 1, 0, 0],
            "z": [0, 0, 0, 0, 1, 1],
        }
    )
    answers = pd.DataFrame(
        [[0, 0, 0, 0, 1, 1], [1, 1, 1, 1, None, None], [1, 1, 0, 0, 1, 0], [None] * 6],
        columns=list("abcdef"),
    )
    persons = ogive.score(answers, table).persons
    assert list(persons["profile"]) == ["0?1", "11?", "10?", "???"]
    assert persons.filter(like="verdict").to_numpy().tolist() == [
        ["not yet", "undecided", "mastered"],
        ["mastered", "mastered", "not tested"],
        ["mastered", "not yet", "undecided"],
        ["not tested"] * 3,
    ]
    sure = replace(ogive.load_bank(table), population=tuple(np.kron([0.25] * 4, [0.001, 0.999])))
    found = ogive.score(answers.assign(e=0, f=None)[:1], sure).persons
    assert found["p_z"][0] > 0.95
    assert found["verdict_z"][0] == "undecided"
    assert ogive.check_q(table.drop(columns=["guess", "slip"]), model="dina").summary[
        "indistinguishable_skills"
    ] == ["y"]


def test_accuracy_against_the_truth():
    frame, q, mastery, _ = sample(6, persons=20_000, items=14)
    result = ogive.diagnose(frame, q, model="dina", starts=1)
    right = (result.persons.filter(regex="^p_").to_numpy() >= 0.5) == mastery
    rates = result.classification
    assert_close(rates["accuracy"][:4], right.mean(axis=0), 0.008)
    assert_close(rates["accuracy"][4], right.all(axis=1).mean(), 0.015)
    accuracy = rates["accuracy"][:4]
    assert (
        rates["consistency"][:4].between(accuracy**2 + (1 - accuracy) ** 2 - 0.01, accuracy)
    ).all()


@pytest.mark.parametrize(
    ("truth", "fitted"),
    [("dina", "dina"), ("dina", "gdina"), ("gdina", "gdina"), ("acdm", "gdina")],
)
@pytest.mark.slow
def test_q_validation_finds_planted_errors_and_spares_correct_rows(truth, fitted):
    found, blamed = [], []
    for seed in range(25):
        frame, q, _, _ = sample(seed, truth, items=30, skills=5)
        rng, wrong = np.random.default_rng(seed), q.copy()
        rows = rng.choice(30, 2, replace=False)
        for row in rows:
            allowed = np.flatnonzero((q.iloc[row] == 0) | (q.iloc[row].sum() > 1))
            wrong.iloc[row, rng.choice(allowed)] ^= 1
        suggested = ogive.diagnose(frame, wrong, model=fitted, starts=1).suggested_q.set_index(
            "item"
        )
        correct = (suggested == q).all(axis=1).to_numpy()
        found += list(correct[rows])
        blamed += list(~np.delete(correct, rows))
    print(f"found {np.mean(found):.0%}, changed {np.mean(blamed):.1%}")
    assert np.mean(found) >= 0.9
    assert np.mean(blamed) <= 0.05


@pytest.mark.parametrize("truth", ["dina", "dino", "acdm", "rrum"])
def test_the_wald_test_keeps_the_true_model_and_rejects_a_far_one(truth):
    tables = pd.concat(
        ogive.diagnose(*sample(seed, truth, 3000)[:2], starts=1).simpler_models for seed in range(6)
    )
    assert (tables[f"p_{truth}"] > 0.05).mean() >= 0.88
    assert (tables["p_dino" if truth != "dino" else "p_dina"] < 0.05).all()


def test_item_pairs_in_booklets_and_a_model_for_each_item():
    frame, q, _, _ = sample(7)
    frame["q6"] = frame["q6"].where(frame.index % 3 > 0, frame["q5"])
    frame = frame.astype(float)
    frame.iloc[::2, :3] = frame.iloc[1::2, -3:] = np.nan
    result = ogive.diagnose(frame, q, item_models={"q13": "DINA", "q14": "llm"})
    assert list(result.items["model"][11:14]) == ["gdina", "dina", "llm"]
    pairs = result.item_pairs
    assert len(pairs) == 24 * 23 / 2 - 9
    assert tuple(pairs.loc[0, ["item", "other", "flagged"]]) == ("q5", "q6", True)
    assert_close(
        pairs["observed"],
        [frame[a].corr(frame[b]) for a, b in zip(pairs["item"], pairs["other"], strict=True)],
        1e-9,
    )
    assert 0 < result.srmsr < 0.05


def test_banks_round_trip_and_generate(run, tmp_path):
    frame, q, _, _ = sample(8, "gdina")
    result = ogive.diagnose(frame, q, starts=1)
    ogive.save_bank(result.bank, tmp_path / "bank.json")
    assert ogive.load_bank(tmp_path / "bank.json") == result.bank
    assert run("generate", "bank.json", "--persons", 30_000, "--seed", 1, "--out", "a")[0] == 0
    truth, made = (
        pd.read_csv("a/truth.csv", index_col=0),
        pd.read_csv("a/responses.csv", index_col=0),
    )
    assert_close(truth.mean(), result.skills["prevalence"], 0.01)
    assert_close(made[truth.all(axis=1)].mean(), 1 - result.items["slip"], 0.03)
    assert run("generate", "bank.json", "--persons", "a/truth.csv", "--out", "b")[0] == 0
    assert pd.read_csv("b/truth.csv", index_col=0).equals(truth)
    assert run("score", "a/responses.csv", "--bank", "bank.json", "--out", "c")[0] == 0
    assert (
        "--estimator does not apply"
        in run("score", "a/responses.csv", "--bank", "bank.json", "--estimator", "eap")[2]
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda q: q.T, "transposed"),
        (lambda q: q.mul(q.index != "q2", axis=0), "q2 needs no skill"),
        (lambda q: q.assign(extra=0), "no item needs the skill extra"),
        (lambda q: q.assign(**{f"k{n}": 1 for n in range(36)}), "40 skills"),
        (lambda q: q.rename(index={"q2": "z"}), "Not in the data: z. Not in the Q-matrix: q2"),
        (lambda q: q.rename(index={"q2": "q1"}), "q1 has more than one row"),
        (lambda q: q.replace(1, 2), "only 0 and 1"),
        (lambda q: q.reset_index(drop=True), "no column named item"),
        (lambda q: q.assign(**{f"k{n}": 1 for n in range(8)}), "more than 8 skills"),
    ],
)
def test_a_q_matrix_that_cannot_be_used(spoil, cause):
    frame, q, _, _ = sample(9, persons=50)
    with pytest.raises(InputError, match=cause):
        ogive.diagnose(frame, spoil(q))


def test_other_refusals_and_an_unfinished_fit():
    frame, q, _, _ = sample(10, persons=200)
    with pytest.raises(InputError, match="0 for wrong and 1 for right"):
        ogive.diagnose(frame + 1, q)
    with pytest.raises(InputError, match=r"In doubt: q3 \(words\)"):
        ogive.diagnose(frame.assign(q3=["A", "B"] * 100), q)
    assert (
        len(
            ogive.diagnose(
                frame, q.replace({0: "", 1: "x"}).assign(remark="checked"), exclude="q24", starts=1
            ).items
        )
        == 23
    )
    result = ogive.diagnose(frame, q, max_iterations=2)
    assert not result.converged
    assert result.findings["title"][0] == "The estimation did not converge"


@settings(max_examples=40)
@given(
    st.integers(0, 1000),
    st.sampled_from(MODELS),
    st.integers(1, 25),
    st.sampled_from(["saturated", "independent", "higher-order"]),
)
@pytest.mark.slow
def test_a_tiny_class_gets_a_whole_report(seed, model, persons, population):
    frame, q, _, _ = sample(seed, model, persons, 11, 3)
    result = ogive.diagnose(
        frame, q, model=model, population=population, starts=2, max_iterations=200
    )
    assert np.isfinite(result.persons.filter(regex="^p_")).all(axis=None)
    assert ">nan<" not in result.report().split('id="specs"')[0]


@pytest.mark.parametrize("persons", [28, 1000])
def test_a_skill_that_everyone_has_is_never_denied_to_those_who_show_it(persons):
    frame, q, _, _ = sample(11, persons=persons, items=9, skills=3)
    easy = ["q1", "q4", "q7"]
    frame[easy] = (np.random.default_rng(0).random((persons, 3)) < 0.88).astype(int)
    verdicts = ogive.diagnose(frame, q).persons["verdict_s1"]
    assert "not yet" not in set(verdicts[frame[easy].all(axis=1)])


def test_twin_skills_a_backward_item_and_skills_not_reached():
    frame, q, _, _ = sample(12, persons=1000, items=9, skills=3)
    twins = ogive.diagnose(frame, q.assign(twin=q["s1"]))
    assert twins.summary["indistinguishable_skills"] == ["s1", "twin"]
    assert not (
        (twins.persons["verdict_s1"] == "mastered") & (twins.persons["verdict_twin"] == "not yet")
    ).any()
    titles = set(ogive.diagnose(frame.assign(q1=1 - frame["q1"]), q).findings["title"])
    assert "q1 runs against the other items" in titles

    answers = frame[["q1", "q4", "q7", "q2", "q5", "q8", "q3", "q6", "q9"]].astype(float)
    answers.iloc[:60, 6:] = np.nan
    answers["class"] = [1] * 60 + [2] * 940
    result = ogive.diagnose(answers, q, key=dict.fromkeys(frame, 1))
    assert set(result.persons["verdict_s3"][:60]) == {"not tested"}
    assert list(result.groups["skill"][result.groups["group"] == "1"]) == ["s1", "s2"]
    assert "Mastery by class" in result.report()


def test_rows_that_list_their_prerequisites_are_left_alone():
    frame, q, mastery, _ = sample(13, persons=4000, items=14, skills=3)
    ordered = (np.diff(mastery.astype(int)) <= 0).all(axis=1)
    result = ogive.diagnose(frame[ordered], q, hierarchy="s1>s2>s3")
    assert not result.q_validation["changed"].any()
    assert result.chances["chance"][result.chances["group"] == "01"].isna().all()


def test_counted_rows_give_the_items_of_the_rows_written_out():
    frame, q, _, _ = sample(3, persons=500, items=8, skills=3)
    found = ogive.diagnose(frame.value_counts().reset_index(), q, model="dina", frequencies="count")
    assert set(found.items["responses"]) == {500}
    assert_close(found.items["share_right"], frame.mean(), 1e-12)


def test_only_the_most_answered_items_are_paired(monkeypatch):
    frame, q, _, _ = sample(3, persons=500, items=8, skills=3)
    frame.loc[:50, ["q2", "q5"]] = np.nan
    every = ogive.diagnose(frame, q, model="dina").item_pairs
    monkeypatch.setattr("ogive.data.score_matrix.MOST_PAIRED_ITEMS", 6)
    kept = every[~every[["item", "other"]].isin(["q2", "q5"]).any(axis=1)]
    assert_close(ogive.diagnose(frame, q, model="dina").item_pairs["z"], kept["z"], 1e-9)


def test_a_hierarchy_may_be_long_text_or_any_iterable(run):
    frame, q, _, _ = sample(3, persons=300, items=9, skills=3)
    q.columns = [f"{name} {'of a long name ' * 8}".strip() for name in q]
    frame.to_csv("data.csv", index=False)
    q.to_csv("q.csv")
    options = ("--q", "q.csv", "--hierarchy", ">".join(q), "--out", "out", "--no-report")
    assert run("diagnose", "data.csv", *options)[0] == 0
    found = ogive.diagnose(frame, q, hierarchy=pairwise(q.columns))
    assert found.summary["hierarchy"] == load_json("out/summary.json")["hierarchy"]
    assert run("check-q", "q.csv", "--out", "out", "--no-report")[0] == 2
    assert run("check-q", "q.csv", "--out", "out", "--overwrite")[0] == 0


def test_an_item_that_only_persons_of_no_weight_answered_is_refused():
    frame, q, _, _ = sample(3, persons=200, items=9, skills=3)
    frame.loc[20:, "q2"] = np.nan
    with pytest.raises(InputError, match="nobody with a weight above 0 answered q2"):
        ogive.diagnose(frame.assign(w=1.0 * (frame.index >= 20)), q, weights="w")
