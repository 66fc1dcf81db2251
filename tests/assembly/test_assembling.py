"""Assembled forms, against trying every set of forms with curves from the textbook formulas."""

import json
from dataclasses import replace
from itertools import combinations, combinations_with_replacement
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sloped_pools as pools
from scipy import stats

import ogive
from ogive.assembly.conflicts import conflict
from ogive.assembly.search import best_forms
from ogive.assembly.specification import specify
from ogive.io.side_tables.adaptive_tables import read_constraints
from ogive.irt.bank import Bank, Population, Units
from ogive.irt.reporting_scale import Level, ReportingScale
from ogive.numerics.integer_programs import minimal_conflict


def pool(model, count, seed=0):
    if model != "rasch":
        return pools.BANKS[model](count, seed)
    measures = np.random.default_rng(seed).normal(0, 1.2, count)
    return Bank(
        tuple(pools.item(f"i{j}", "pcm", [b]) for j, b in enumerate(measures)), Population()
    )


def content(bank, seed=0):
    rng, count = np.random.default_rng(seed), len(bank.items)
    return pd.DataFrame(
        {
            "item": bank.names,
            "area": rng.permutation(np.resize(list("ab"), count)),
            "words": rng.integers(10, 50, count),
            "enemies": np.where(rng.random(count) < 0.25, rng.choice(bank.names, count), ""),
        }
    )


def with_properties(bank, table):
    rows = table.drop(columns="item").astype(str).to_dict("records")
    items = (replace(item, properties=row) for item, row in zip(bank.items, rows, strict=True))
    return replace(bank, items=tuple(items))


class Judge:
    """The rules and the goal, in plain loops. Forms are tuples of positions."""

    def __init__(self, bank, table, cuts, options):
        self.options, self.rows, self.cuts = options, table.to_dict("records"), cuts
        places, self.nodes = np.array([-2.0, -1, 0, 1, 2, *cuts]), np.linspace(-3, 3, 13)

        def information(measures):
            return np.array([[pools.information(i, m) for m in measures] for i in bank.items])

        self.at_places, self.at_goal = information(places), information(cuts or self.nodes)
        self.expected = np.array([i.categories @ pools.chances(i, places) for i in bank.items])
        self.anchors = {bank.names.index(name) for name in options.get("anchors", ())}

    def allows(self, form):
        rows, blueprint = [self.rows[item] for item in form], self.options["blueprint"]
        least, most = blueprint["area"]["a"]
        return (
            self.anchors <= set(form)
            and least <= sum(row["area"] == "a" for row in rows) <= most
            and sum(row["words"] for row in rows) <= blueprint["words"]["total"][1]
            and not any(a is not b and a["enemies"] == b["item"] for a in rows for b in rows)
        )

    def are_parallel(self, one, other):
        options, one, other = self.options, list(one), list(other)
        if len(set(one) & set(other) - self.anchors) > options["overlap"]:
            return False
        scores = self.expected[one].sum(axis=0) - self.expected[other].sum(axis=0)
        ratios = self.at_places[one].sum(axis=0) / self.at_places[other].sum(axis=0)
        return (
            np.abs(scores).max() <= options["score_tolerance"] + 1e-6
            and min(ratios.min(), 1 / ratios.max()) >= 1 - options["information_tolerance"] - 1e-6
        )

    def precision(self, form):
        information = self.at_goal[list(form)].sum(axis=0)
        if self.cuts:
            return information.min()
        return 1 / np.average(1 / (1 + information), weights=stats.norm.pdf(self.nodes))

    def best(self):
        """The highest precision of the weakest form, or None if no forms meet the rules."""
        every = combinations(range(len(self.rows)), self.options["length"])
        forms = sorted(filter(self.allows, every), key=self.precision, reverse=True)
        for n, weakest in enumerate(forms):
            better = [form for form in forms[: n + 1] if self.options["forms"] > 1]
            better = [form for form in better if self.are_parallel(form, weakest)]
            for rest in combinations_with_replacement(better, self.options["forms"] - 1):
                if all(self.are_parallel(*pair) for pair in combinations(rest, 2)):
                    return self.precision(weakest)
        return None

    def check(self, result):
        """The precision of the result's forms, which must meet every rule."""
        names = [row["item"] for row in self.rows]
        forms = [tuple(map(names.index, form)) for form in result.item_names.values()]
        assert [len(set(form)) for form in forms] == [self.options["length"]] * self.options[
            "forms"
        ]
        assert all(map(self.allows, forms))
        assert all(self.are_parallel(*pair) for pair in combinations(forms, 2))
        precision = min(map(self.precision, forms))
        assert result.summary["precision"] == pytest.approx(precision, rel=1e-6)
        return precision


def drawn_problem(seed, count=10):
    rng = np.random.default_rng(seed)
    bank = replace(pool(("rasch", "3pl", "grm")[seed % 3], count, seed), units=Units())
    table, length = content(bank, seed), int(rng.integers(3, 5))
    cuts = rng.normal(0, 0.8, rng.integers(3)).round(2).tolist()
    options = {
        "length": length,
        "forms": int(rng.integers(1, 4)),
        "blueprint": {"area": {"a": (1, 2)}, "words": {"total": (None, 34 * length)}},
    }
    if rng.random() < 0.4:
        options["anchors"] = [bank.names[rng.integers(count)]]
    if options["forms"] > 1:
        options["overlap"] = int(rng.integers(3))
        options["score_tolerance"] = rng.choice([0.3, 1, 2])
        options["information_tolerance"] = rng.choice([0.2, 0.5, 0.8])
    return (
        bank,
        options | {"content": table, "target": cuts or None},
        Judge(bank, table, cuts, options),
    )


def seeds(quick, all_of_them):
    slow = (pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, all_of_them))
    return [*range(quick), *slow]


@pytest.mark.parametrize("seed", seeds(10, 60))
def test_assembly_equals_exhaustive_search(seed):
    bank, options, judge = drawn_problem(seed)
    if (best := judge.best()) is None:
        with pytest.raises(ogive.InputError, match=r"cannot hold|are as parallel"):
            ogive.assemble(bank, **options)
        return
    result = ogive.assemble(bank, **options)
    assert judge.check(result) == pytest.approx(best, rel=2e-6)
    assert result.summary["gap"] == 0


@pytest.mark.parametrize("seed", seeds(6, 40))
def test_the_bound_holds_when_forms_are_chosen_one_at_a_time(seed, monkeypatch):
    monkeypatch.setattr("ogive.assembly.search._SMALL", 0)
    monkeypatch.setattr("ogive.assembly.search.GOOD_GAP", 1)
    bank, options, judge = drawn_problem(seed)
    if (best := judge.best()) is None:
        with pytest.raises(ogive.InputError):
            ogive.assemble(bank, **options)
        return
    result = ogive.assemble(bank, **options)
    assert judge.check(result) - 1e-6 <= best <= result.summary["bound"] * (1 + 1e-6)


@pytest.mark.parametrize(("model", "cuts"), [("rasch", []), ("3pl", [0.5])])
def test_forms_from_a_larger_bank_meet_every_rule_and_repeat(model, cuts):
    bank = pool(model, 400)
    options = {
        "length": 30,
        "forms": 3,
        "blueprint": {"area": {"a": (10, 12)}, "words": {"total": (None, 800)}},
        "anchors": ["i3", "i4", "i5"],
        "overlap": 2,
        "score_tolerance": 0.5,
        "information_tolerance": 0.1,
    }
    table = content(bank)
    result = ogive.assemble(bank, content=table, target=cuts or None, **options)
    Judge(bank, table, cuts, options).check(result)
    assert result.summary["gap"] <= 0.01
    assert (result.forms.query("anchor").groupby("item")["position"].nunique() == 1).all()
    if model == "rasch":
        assert ogive.assemble(with_properties(bank, table), **options).forms.equals(result.forms)


def test_a_conflict_is_minimal_and_in_the_users_words():
    bank = pool("rasch", 20)
    table = content(bank).assign(enemies=["i1", *[""] * 19])
    blueprint = {"area": {"a": (4, 5), "b": (1, None)}, "words": {"total": (None, 999)}}
    with pytest.raises(ogive.InputError) as error:
        ogive.assemble(bank, length=6, forms=3, content=table, blueprint=blueprint)
    assert "together: area a (4 to 5), of which the bank has 10; --overlap 0. " in str(error.value)
    with pytest.raises(
        ogive.InputError, match=r"together: the anchors i0, i1; the enemies i0 and i1\."
    ):
        ogive.assemble(bank, length=6, content=table, blueprint=blueprint, anchors="i0,i1,i2")


def test_a_conflict_that_fractions_would_escape_is_named():
    bank = pool("rasch", 8)
    table = content(bank).assign(words=[10, 20] * 4)
    blueprint = {"words": {"total": (35, 38)}, "area": {"a": (0, 3)}}
    wanted = specify(bank, 3, required=read_constraints(bank, blueprint, table))
    assert best_forms(wanted).is_impossible
    assert [wanted.constraint_of(rule).name for rule in conflict(wanted)] == ["total words"]


def test_a_minimal_conflict_is_found_among_thousands():
    found = minimal_conflict(range(5000), lambda kept: {7, 900, 4321} <= set(kept))
    assert found == [7, 900, 4321]


def test_the_tolerances_that_are_advised_work():
    bank = pool("3pl", 8)
    with pytest.raises(ogive.InputError, match="as parallel as") as error:
        ogive.assemble(bank, length=4, forms=2)
    assert len(ogive.assemble(bank, length=4, forms=2, **error.value.fixes[0]).forms) == 8


def test_targets_are_the_reporting_scales_cuts_unless_given():
    levels = (Level("fail"), Level("pass", 450), Level("merit", 600))
    scale = ReportingScale(intercept=500, slope=100, levels=levels)
    bank = replace(pool("rasch", 30), reporting=scale, units=Units(50, 10))
    for target, cuts in {  # 449.5 is printed as 450, and passes
        None: [44.95, 59.95],
        "Merit": [59.95],
        "pass,52": [44.95, 52],
        "population": [],
    }.items():
        assert ogive.assemble(bank, length=5, target=target).summary["cuts"] == pytest.approx(cuts)
    with pytest.raises(ogive.InputError, match=r"not raw or scale scores.*pass, merit"):
        ogive.assemble(bank, length=5, target=450)


def test_only_active_items_are_used():
    bank = pool("rasch", 9)
    statuses = ["active", "retired", "field test"] * 3
    items = tuple(replace(i, status=s) for i, s in zip(bank.items, statuses, strict=True))
    bank = replace(bank, items=items)
    assert set(ogive.assemble(bank, length=3).forms["item"]) == {"i0", "i3", "i6"}
    refused = {
        r"i1 \(retired\)": {"length": 2, "anchors": "i1"},
        "only 3 of": {"length": 4},
        "counts them too": {"length": 1, "anchors": "i0,i3"},
        "a single form": {"length": 1, "overlap": 1},
        "how many items": {},
    }
    for words, options in refused.items():
        with pytest.raises(ogive.InputError, match=words):
            ogive.assemble(bank, **options)


def test_adaptive_tests_follow_a_banks_own_properties_and_keep_its_enemies():
    bank = pool("3pl", 12)
    table = content(bank).assign(enemies=["i1|gone", *[""] * 11])
    bank = with_properties(bank, table)
    result = ogive.simulate(bank, length=4, examinees=30, seed=1, blueprint={"area": {"a": 3}})
    assert result.blueprint.iloc[0][["lowest", "highest"]].tolist() == [3, 3]
    required = read_constraints(bank, {"area": {"c": 1}}, table[["item"]].assign(Area="c"))
    assert (required.constraints[0].amounts.sum(), required.enemies) == (12, [(0, 1)])


def test_the_command_writes_forms_and_their_score_tables(run):
    bank = pool("grm", 20)
    ogive.save_bank(bank, "bank.json")
    status, printed, _ = run(
        "assemble", "bank.json", "--length", 4, "--forms", 2, "--overlap", 4, "--target", 55
    )
    assert status == 0
    assert "at 55.00" in printed
    forms, table, targets = (
        pd.read_csv(f"bank-assemble/{name}.csv") for name in ("forms", "score_table", "targets")
    )
    for number, form in forms.groupby("form"):
        rows, alone = table[table["form"] == number], ogive.score_table(bank, list(form["item"]))
        assert rows["measure"].tolist() == pytest.approx(alone["measure"].tolist(), abs=1e-3)
        items = [bank.items[bank.names.index(name)] for name in form["item"]]
        expected = sum(i.categories @ pools.chances(i, np.array([0.5])) for i in items)
        at_cut = targets[targets["cut"] & (targets["form"] == number)]
        assert at_cut["expected_score"].item() == pytest.approx(expected.item(), abs=1e-3)
    with Path("bank-assemble/summary.json").open() as file:
        assert json.load(file)["bank"] == ogive.load_bank("bank.json").fingerprint
