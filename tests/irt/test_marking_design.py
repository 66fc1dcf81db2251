"""Subsets and weak links against the rank of the design matrix, and dependence against truth."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from marked_essays import essays, ratings_from, scores_at, true_measures

import ogive
from ogive.irt.bank import Units
from ogive.present.raters.findings_design import design_findings, reliability_in_words
from ogive.raters.connectivity import Network, connect, require_connected
from ogive.raters.elements import element_table
from ogive.raters.fitting import fit_facets
from ogive.raters.links import Links
from ogive.raters.model import FacetModel, GroupAnchor
from ogive.raters.persons import rated_persons
from ogive.raters.precision import Precision


def free_moves(frame, model=None):
    """The columns of the design matrix less its rank, with a row for each constraint."""
    model = model or FacetModel()
    matrix = pd.get_dummies(frame, dtype=float)

    def total(facet, elements):
        return matrix.columns.isin([f"{facet}_{element}" for element in elements])

    rows = [total(facet, [e]) for facet, anchors in model.anchors.items() for e in anchors]
    rows += [total(group.facet, group.elements) for group in model.group_anchors]
    placed = {
        model.floating or "person",
        *model.anchors,
        *(group.facet for group in model.group_anchors),
    }
    rows += [total(facet, frame[facet]) for facet in frame if facet not in placed]
    return matrix.shape[1] - np.linalg.matrix_rank(np.vstack([matrix, *rows]))


def random_design(rng, rows):
    sizes = {"person": 6, "rater": 5, "task": 3, "day": 3}
    names = list(sizes)[: rng.integers(2, 5)]
    return pd.DataFrame({name: rng.integers(sizes[name], size=rows) for name in names}).astype(str)


def test_the_additions_are_as_many_as_the_rank_lacks_and_mend_it():
    rng, lacking = np.random.default_rng(1), []
    for _ in range(150):
        frame, anchors, groups = random_design(rng, rng.integers(4, 16)), {}, []
        for name in frame.columns[1:]:
            elements, kind = rng.permutation(frame[name].unique()).tolist(), rng.integers(5)
            if kind in (0, 1):
                anchors[name] = dict.fromkeys(elements[: 2 - kind], 0)
            if kind == 2:
                groups.append(GroupAnchor(name, tuple(elements[:1])))
            if kind in (1, 2) and len(elements) > 1:
                groups.append(GroupAnchor(name, tuple(elements[1:3])))
        if floating := rng.choice([None, None, "rater"]):
            anchors["person"] = dict.fromkeys(frame["person"][:2], 0)
        model = FacetModel(anchors=anchors, group_anchors=groups, floating=floating)
        # With every facet held, a centred one could join subsets by an assumption nobody made.
        placed = {*anchors, *(group.facet for group in groups)}
        if floating in placed and placed < set(frame):
            continue
        found = connect(Network.of(ratings_from(frame), model))
        lacking.append(free_moves(frame, model))
        # A row adds at most 1 to the rank, so fewer could not do.
        assert len(found.additions) == lacking[-1]
        assert (found.count == 1) == (lacking[-1] == 0)
        assert free_moves(pd.concat([frame, found.additions]), model) == 0
    assert {0, 1, 2, 3} <= set(lacking)


def test_threads_are_those_whose_loss_lowers_the_rank():
    rng, counts = np.random.default_rng(2), set()
    while len(counts) < 25:
        frame = pd.DataFrame({"person": np.arange(24) // 2, "rater": rng.integers(5, size=24)})
        frame = frame.astype(str).assign(task=rng.integers(2, size=24).astype(str))
        if free_moves(frame):
            continue
        matrix, person = pd.get_dummies(frame, dtype=float).to_numpy(), frame["person"].to_numpy()
        whole, names = np.linalg.matrix_rank(matrix), sorted(set(person))
        cuts = [
            cut
            for size in (1, 2)
            for cut in combinations(range(12), size)
            if np.linalg.matrix_rank(matrix[~np.isin(person, [names[n] for n in cut])])
            < whole - size
        ]
        links = Links.of(Network.of(ratings_from(frame), FacetModel()), None)
        found = {tuple(sorted(persons)) for persons, _ in links._threads()}
        assert found <= set(cuts)
        assert bool(found) == bool(cuts)
        counts.add((len(counts), bool(cuts)))
    assert {any_cut for _, any_cut in counts} == {True, False}


def two_schools(bridges, seed=0):
    """Raters a and b mark 30 persons, c and d another 30, and a also marks some of those."""
    rng = np.random.default_rng(seed)
    pairs = [(p, rater) for p in range(60) for rater in ("ab" if p < 30 else "cd")]
    pairs += [(30 + n, "a") for n in range(bridges)]
    frame = pd.DataFrame([(*pair, item) for pair in pairs for item in range(4)])
    frame.columns = ["person", "rater", "item"]
    return frame.assign(score=scores_at(rng.normal(size=60)[frame["person"]], rng))


def precision_of(frame, estimator="wle", units=None):
    fit, units = fit_facets(ratings_from(frame), FacetModel()), units or Units()
    return Precision(fit, rated_persons(fit, estimator, units), estimator, units)


def test_subsets_stop_a_run_unless_chance_made_them():
    ratings = ratings_from(two_schools(0))
    with pytest.raises(ogive.InputError, match=r"2 subsets.*rater a, b.*1 more rating") as stop:
        require_connected(ratings, FacetModel(method="jmle"), "random")
    assert stop.value.fixes == ({"assignment": "random", "method": "mml"},)
    with pytest.raises(ogive.InputError, match="2 subsets"):
        require_connected(ratings, FacetModel(), None)
    assert "alike" in require_connected(ratings, FacetModel(), "random")[0]
    for anchors in ({"rater": {"a": 0, "C": 0}}, {"person": {"1": 0, "40": 0}}):
        assert require_connected(ratings, FacetModel(method="jmle", anchors=anchors), None) == []


def test_chance_does_not_part_a_rater_from_a_task():
    frame = two_schools(0).query("person < 30")
    with pytest.raises(ogive.InputError, match="rater cannot be told from one in task") as stop:
        require_connected(ratings_from(frame.assign(task=frame["rater"])), FacetModel(), "random")
    assert not stop.value.fixes


@pytest.mark.parametrize("method", ["mml", "jmle"])
def test_a_perfect_essay_links_nothing(method):
    frame, model = two_schools(1), FacetModel(method=method)
    assert require_connected(ratings_from(frame), model, None) == []
    frame.loc[frame["person"] == 30, "score"] = 4
    with pytest.raises(ogive.InputError, match="link nothing"):
        require_connected(ratings_from(frame), model, None)


@pytest.mark.parametrize("bridges", [1, 2])
def test_ten_more_essays_mend_a_thread(bridges):
    [finding] = design_findings(precision_of(two_schools(bridges)))
    assert "hangs by a thread" in finding.title
    assert not list(design_findings(precision_of(two_schools(bridges + 10))))


def test_a_plan_is_mended_by_its_additions():
    plan = two_schools(0)[["person", "rater"]].drop_duplicates().assign(mark=np.nan)
    plan = plan.rename(columns={"person": "student"})
    tables = ogive.inspect(plan, facets="rater").tables()
    assert tables["subsets"].query("facet == 'rater'")["subset"].tolist() == [1, 1, 2, 2]
    text = pd.concat([plan, tables["additions"]]).to_csv(index=False)
    mended = ogive.inspect(pd.read_csv(io.StringIO(text)), facets="rater")
    assert mended.summary["plan"]["subsets"] == 1
    # One marking against the mean of two others, and a little for the raters within each side.
    assert 1.5**0.5 < mended.tables()["weak_links"]["relative_se"].item() < 1.24


def test_a_plan_has_the_errors_of_least_squares():
    frame = essays(0, 20, 2, 1, {}, raters=5)[0][["person", "rater", "task"]]
    matrix = pd.get_dummies(frame.astype(str), dtype=float)
    is_rater = matrix.columns.str.startswith("rater")
    centred = (np.eye(matrix.shape[1]) - is_rater / 5)[is_rater]
    errors = np.sqrt(np.diag(centred @ np.linalg.pinv(matrix.T @ matrix) @ centred.T))
    loads = ogive.inspect(frame, facets="rater,task").tables()["loads"]
    assert loads["relative_se"][:5].tolist() == pytest.approx(errors)


@pytest.mark.parametrize("estimator", ["wle", "eap"])
@pytest.mark.parametrize(
    ("tasks", "criteria", "effects"),
    [(2, 4, {"task": 0.5}), (1, 5, {"rater": 0.4}), (3, 3, {"task": 0.4, "task item": 0.3})],
)
def test_the_larger_errors_are_the_true_ones(tasks, criteria, effects, estimator):
    frame, expected = essays(3, 3000, tasks, criteria, effects)
    precision = precision_of(frame, estimator, Units(50, 10))
    truth, persons = 50 + 10 * true_measures(precision.fit, expected), precision.persons
    misses = abs(persons["measure"] - truth) / 1.96
    assert 0.93 < (misses < persons["se"]).mean() < 0.97
    assert (misses < persons["se_if_independent"]).mean() < 0.9
    true_reliability = np.corrcoef(persons["measure"], truth)[0, 1] ** 2
    assert precision.summary["reliability"] == pytest.approx(true_reliability, abs=0.025)
    assert [f.topic for f in design_findings(precision)] == ["dependence"]
    assert ("only about this essay" in reliability_in_words(precision)) == (tasks == 1)


def test_independent_ratings_keep_their_errors():
    summaries = [precision_of(essays(seed, 200, 2, 3, {})[0]).summary for seed in range(40)]
    assert np.mean([s["se"] / s["se_if_independent"] for s in summaries]) < 1.01


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "effects"), [(1, {"rater": 0.4}), (2, {"task": 0.5})])
def test_the_errors_of_severities_allow_for_dependence(tasks, effects):
    tables = []
    for seed in range(60):
        precision = precision_of(essays(seed, 300, tasks, 5, effects)[0])
        fit = precision.fit
        tables.append(precision.elements(element_table(fit, fit.ratings.facet("rater"), Units())))
    table = pd.concat(tables)
    misses = abs(table["measure"] - table.groupby("element")["measure"].transform("mean")) / 1.96
    assert 0.93 < (misses < table["se"]).mean() < 0.97
    assert (misses < table["se_if_independent"]).mean() < 0.9
