"""Every public chart is valid Vega-Lite, renders, and draws the numbers of its result."""

import json
import struct
from functools import cache
from importlib.metadata import distribution
from xml.etree import ElementTree

import dimension_chart_checks
import equating_chart_checks
import jsonschema
import numpy as np
import pandas as pd
import pytest
from hostile_results import (
    CASES,
    constructs,
    hostile_skills,
    methods,
    simulated_scale,
    simulated_skills,
    study,
)
from planted_raters import essays
from scipy.special import expit, softmax
from support import assert_close

import ogive
from ogive import InputError, calibrate, charts, diagnostics
from ogive.present.charts.chart import CHOSEN, VEGA_LITE

ROUNDING = 5.1e-4  # a chart keeps three decimals
NAMES = sorted(set(charts.__all__) - {"Chart"})
CHECKS = equating_chart_checks.CHECKS | dimension_chart_checks.CHECKS


@cache
def made(make):
    return make()


@cache
def validator():
    major = VEGA_LITE.partition(".")[0]
    path = distribution("altair").locate_file(
        f"altair/vegalite/v{major}/schema/vega-lite-schema.json"
    )
    # Every chart is layered, and this spares trying each of the other kinds first.
    definitions = json.loads(path.read_text("utf-8"))["definitions"]
    return jsonschema.Draft7Validator(
        {"$ref": "#/definitions/TopLevelLayerSpec", "definitions": definitions}
    )


def checks(name, make=CASES["hostile"]):
    """Registers a function that compares the chart of this name with the result behind it."""

    def register(check):
        CHECKS[name] = make, check
        return check

    return register


def parameter(chart, name):
    return next(param["value"] for param in chart.spec["params"] if param["name"] == name)


def layers(chart, parent, rows=None):
    for layer in parent["layer"]:
        if "data" in layer:
            rows = pd.DataFrame(layer["data"]["values"])
        if CHOSEN in layer.get("transform", ()):
            rows = rows[rows["n"] == parameter(chart, "chosen")]
        if "layer" in layer:
            yield from layers(chart, layer, rows)
        else:
            yield layer, rows


def drawn(chart, mark, which=0):
    """The rows that a layer of this mark shows, with a column for each channel such as `x`."""
    layer, rows = [
        (layer, rows)
        for layer, rows in layers(chart, chart.spec)
        if layer["mark"] == mark
        or (isinstance(layer["mark"], dict) and layer["mark"]["type"] == mark)
    ][which]
    fields = {
        channel: how.get("field")
        for channel, how in layer["encoding"].items()
        if channel != "tooltip"
    }
    return rows.assign(
        **{channel: rows[field] for channel, field in fields.items() if field in rows}
    )


def same(marks, table, **columns):
    """The marks' channels hold these columns of the table, row for row in some order."""
    actual = marks[list(columns)].to_numpy(float)
    expected = table[list(columns.values())].to_numpy(float)
    assert len(actual) == len(expected) > 0
    gaps = np.abs(actual[:, None] - expected).max(axis=2)
    assert gaps.min(axis=0).max() <= ROUNDING
    assert gaps.min(axis=1).max() <= ROUNDING


def same_by(key, marks, table, **columns):
    """Likewise for each value of a key, so that a number cannot go to the wrong name."""
    assert set(marks[key]) == set(table[key])
    for value, rows in table.groupby(key):
        same(marks[marks[key] == value], rows, **columns)


def chosen_chances(chart, result):
    """The lines of the menu's item, and its categories' probabilities by Masters' formula."""
    item, lines = parameter(chart, "names")[parameter(chart, "chosen")], drawn(chart, "line")
    steps = result.steps["difficulty"][result.steps["item"] == item].to_numpy()
    first, gap, values = lines.iloc[0][["first", "gap", "value"]]
    measures = first + gap * np.arange(len(values))
    logits = np.outer(np.arange(len(steps) + 1), measures) - np.append(0, steps.cumsum())[:, None]
    return item, lines, softmax(logits, axis=0)


# The rounding of a curve's gap adds up over its 49 points.
ALONG_A_CURVE = 0.015


@checks("category_curves")
def _(chart, result):
    _, lines, chances = chosen_chances(chart, result)
    assert list(lines["color"]) == [0, 1, 2]
    assert_close(lines["y"].tolist(), chances, ALONG_A_CURVE)


@checks("expected_scores")
def _(chart, result):
    item, lines, chances = chosen_chances(chart, result)
    assert_close(lines["y"].iloc[0], [0, 1, 2] @ chances, ALONG_A_CURVE)
    groups = diagnostics.observed_scores(result)
    same(drawn(chart, "circle"), groups[groups["item"] == item], x="measure", y="observed")


@checks("wright_map")
def _(chart, result):
    same_by("item", drawn(chart, "circle"), result.steps, y="thurstone", color="step")
    bars, persons = drawn(chart, "rect"), result.persons["measure"]
    assert bars["persons"].sum() == pytest.approx(len(persons), abs=0.05 * len(bars))
    middle = np.average((bars["y"] + bars["y2"]) / 2, weights=bars["x2"] - bars["x"])
    assert middle == pytest.approx(persons.mean(), abs=0.02)


def rated_essays():
    table = essays("halo", raters=4, each=30).drop(columns=["date", "group"])
    return calibrate(table, facets="rater", id="person")


@checks("facet_map", rated_essays)
def _(chart, result):
    points = pd.concat([drawn(chart, "circle", which) for which in (0, 1)])
    same_by("name", points, result.facets.rename(columns={"element": "name"}), y="measure")
    assert drawn(chart, "rect")["count"].sum() == len(result.persons)


@checks("rater_severity", rated_essays)
def _(chart, result):
    same_by("rater", drawn(chart, "point"), result.checks.raters, x="severity")


@checks("rater_habits", rated_essays)
def _(chart, result):
    same_by("rater", drawn(chart, "point"), result.checks.raters, x="spread", y="scatter")


@checks("information")
def _(chart, result):
    lines = drawn(chart, "line")
    table = result.information
    table = table[
        table["measure"].between(lines["x"].min() - ROUNDING, lines["x"].max() + ROUNDING)
    ]
    assert np.ptp(lines["x"]) > 4
    same(lines, table, x="measure", y="information")
    same(drawn(chart, "line", 1), table, x="measure", y="sem")


@checks("fit_map")
def _(chart, result):
    table = diagnostics.item_fit(result)
    same_by("item", drawn(chart, "point"), table, x="measure", y="infit")
    same(drawn(chart, "rule"), table, x="measure", y="infit_low", y2="infit_high")
    same_by("item", drawn(charts.fit_map(result, "outfit"), "point"), table, y="outfit")


@checks("residual_contrast")
def _(chart, result):
    same_by(
        "item", drawn(chart, "point"), diagnostics.loadings(result), x="measure", y="contrast_1"
    )


@checks("dif")
def _(chart, result):
    table = diagnostics.dif(result)
    same_by("item", drawn(chart, "point"), table, y="contrast")
    same(drawn(chart, "rule", 1), table, y="low", y2="high")


@checks("prevalence", hostile_skills)
def _(chart, result):
    same_by("skill", drawn(chart, "tick"), result.skills, x="prevalence")
    for verdict, bars in drawn(chart, "bar").groupby("color"):
        same_by("skill", bars, result.skills, x=verdict.replace(" ", "_"))


@checks("common_profiles", hostile_skills)
def _(chart, result):
    bars, table = drawn(chart, "bar"), result.profiles.nlargest(15, "share")
    bars["profile"] = [parameter(chart, "row_names")[row] for row in bars["y"]]
    same_by("profile", bars, table, x="share")


@checks("skill_map", hostile_skills)
def _(chart, result):
    for group, cells in drawn(chart, "rect").groupby("who"):
        same_by("skill", cells, result.groups[result.groups["group"] == group], color="mastery")
    assert len(drawn(chart, "rect")) == len(result.groups)


def of_chosen_item(chart, result, table):
    return table[table["item"] == result.items["item"][parameter(chart, "chosen")]]


@checks("item_success", hostile_skills)
def _(chart, result):
    table = of_chosen_item(chart, result, result.chances)
    same(drawn(chart, "bar"), table, y="chance", persons="persons")


@checks("mesa", hostile_skills)
def _(chart, result):
    same_by("skills", drawn(chart, "point"), of_chosen_item(chart, result, result.mesa), y="pvaf")


@checks("exposure", simulated_skills)
def _(chart, result):
    for rule, points in drawn(chart, "line").groupby("color"):
        same_by("item", points, result.exposure[result.exposure["rule"] == rule], y="exposure")
        assert points.sort_values("x")["y"].is_monotonic_decreasing
    assert list(drawn(chart, "rule")["y"]) == [0.5]


@checks("length_distribution", simulated_skills)
def _(chart, result):
    lines = drawn(chart, "line")
    for rule, tests in result.examinees.groupby("rule"):
        steps = lines[lines["color"] == rule]
        assert steps["y"].max() == 1
        assert_close(steps["y"], [(tests["length"] <= x).mean() for x in steps["x"]], ROUNDING)


@checks("recovery_by_length", simulated_skills)
def _(chart, result):
    same_by("rule", drawn(chart, "line"), result.by_length, x="length", y="pattern_recovery")
    ends = {"y": "pattern_recovery_low", "y2": "pattern_recovery_high"}
    same_by("rule", drawn(chart, "area"), result.by_length, x="length", **ends)
    same_by("rule", drawn(chart, "point"), result.rules, x="mean_length", y="pattern_recovery")


@checks("skill_errors", simulated_skills)
def _(chart, result):
    bars = drawn(chart, "bar")
    assert bars["color"].nunique() == 4
    for error, rows in bars.groupby("color"):
        column = error.lower().replace(" ", "_").replace("-", "_")
        same_by("skill", rows, result.skills.query("rule == 'mi'"), x=column)


@checks("conditional_error", simulated_scale)
def _(chart, result):
    lines, table = drawn(chart, "line"), result.conditional.query("examinees >= 20")
    same(lines.query("strokeDash == 'RMSE'"), table, x="measure", y="rmse")
    same(lines.query("strokeDash == 'bias'"), table, x="measure", y="bias")


@checks("study_results", study)
def _(chart, result):
    assert_close(drawn(chart, "bar")["x"], result.conditions["pattern_recovery"], ROUNDING)
    ends = {"x": "pattern_recovery_low", "x2": "pattern_recovery_high"}
    same(drawn(chart, "rule"), result.conditions, **ends)


@checks("black_box", methods)
def _(chart, result):
    items = result.items.assign(back=100 * expit(result.items["jmle"])).round(1)
    same(drawn(chart, "circle").query("color == 'item'"), items, x="percent", y="back")


@checks("iteration_paths", methods)
def _(chart, result):
    lines = drawn(chart, "line").query("color == 'item'")
    paths = result.paths.query("method == 'jmle' and kind == 'item'")
    paths = paths.assign(step=paths.groupby("name").cumcount()).query("step < 30")
    same_by("name", lines, paths, x="step", y="measure")


@checks("method_differences", methods)
def _(chart, result):
    points, reference = drawn(chart, "circle"), result.reference
    assert set(points["color"]) == set(result.results) - {reference}
    for method, rows in points.groupby("color"):
        table = result.items.assign(gap=result.items[method] - result.items[reference])
        same_by("item", rows, table, x=reference, y="gap")


@checks("tally", methods)
def _(chart, result):
    counts, table = drawn(chart, "text"), result.tally.query("method == 'jmle'")
    same(counts.query("x < 0"), table.query("persons > 0"), y="measure", text="persons")
    same(counts.query("x > 0"), table.query("items > 0"), y="measure", text="items")
    bars = drawn(chart, "rect").query("color == 'person'")
    assert_close(-bars["x"], bars["count"] / table["persons"].max(), ROUNDING)


def of_first_construct(table):
    return table[table["construct"] == table["construct"].iloc[0]]


@checks("measure_recovery", constructs)
def _(chart, result):
    persons = of_first_construct(result.persons).sample(400, random_state=0)
    points = drawn(chart, "circle")
    same(
        points.query("color == 'Corrected'"),
        persons,
        x="corrected_generating",
        y="corrected_recovered",
    )
    same(points.query("color == 'From the WLEs'"), persons, x="sim_generating", y="sim_recovered")


@checks("recovery_along_scale", constructs)
def _(chart, result):
    table = of_first_construct(result.recovery).query("procedure == 'corrected' and share >= 0.002")
    lines = pd.concat(
        [drawn(chart, "line"), drawn(charts.recovery_along_scale(result, "coverage"), "line")]
    )
    for statistic in ("rmse", "bias", "coverage"):
        same_by(
            "estimator", lines[lines["strokeDash"] == statistic], table, x="measure", y=statistic
        )


@checks("reliability_by_construct", constructs)
def _(chart, result):
    table = result.reliability.dropna(subset="value")
    table = table[~table["estimate"].str.endswith("r2")]
    table = table.assign(place=pd.factorize(table["construct"])[0])
    same_by("estimate", drawn(chart, "point"), table, x="value", y="place")


@checks("reliability_by_length", constructs)
def _(chart, result):
    table, lines = of_first_construct(result.planning), drawn(chart, "line")
    for word, design in {"andom": "random", "fixed": "best_fixed", "daptive": "adaptive"}.items():
        same(lines[lines["color"].str.contains(word)], table, x="length", y=design)
    same(drawn(chart, "area"), table, x="length", y="random_low", y2="random_high")


@checks("standard_errors", constructs)
def _(chart, result):
    same(drawn(chart, "line"), of_first_construct(result.information), x="measure", y="sem")
    persons = of_first_construct(result.persons).sample(400, random_state=0)
    points = drawn(chart, "circle").query("color == 'Original'")
    same(points, persons[["wle", "wle_se"]].drop_duplicates(), x="wle", y="wle_se")


def two_sittings():
    bank = pd.DataFrame({"item": list("abcdefgh"), "difficulty": np.linspace(-1, 1, 8)})
    sittings = (ogive.generate(bank, persons=40, seed=seed).responses for seed in (1, 2))
    return ogive.change(*sittings, bank)


@checks("before_and_after", two_sittings)
def _(chart, result):
    pairs = result.persons[["before", "after"]].round(2).drop_duplicates()
    same(drawn(chart, "circle"), pairs, x="before", y="after")


def two_forms():
    bank = pd.DataFrame({"item": list("abcdefghijkl"), "difficulty": np.linspace(-1, 1.2, 12)})
    return ogive.assemble(bank, length=4, forms=2)


@checks("form_information", two_forms)
def _(chart, result):
    same(drawn(chart, "line"), result.curves, x="measure", y="information")


@checks("form_expected_scores", two_forms)
def _(chart, result):
    same(drawn(chart, "line"), result.curves, x="measure", y="expected_score")


@checks("form_differences", two_forms)
def _(chart, result):
    first, second = (curve for _, curve in result.curves.groupby("form"))
    half = (first["expected_score"].to_numpy() - second["expected_score"].to_numpy()) / 2
    same(drawn(chart, "line"), result.curves.assign(y=np.r_[half, -half]), x="measure", y="y")


@pytest.mark.parametrize("name", NAMES)
def test_a_chart_is_valid_and_draws_its_result(name):
    make, check = CHECKS[name]
    draw, result = getattr(charts, name), made(make)
    chart = draw(result)
    assert draw.__doc__
    check(chart, result)
    assert faults(chart.spec) == []

    shown = chart._repr_mimebundle_()
    assert "tooltip" in str(shown["application/vnd.vegalite.v5+json"])
    image = ElementTree.fromstring(shown["image/svg+xml"])
    assert image.get("width") == "720"
    assert not image.findall(".//{*}script")
    marks = [node for node in image.iter() if "role-mark" in node.get("class", "")]
    assert sum(map(len, marks)) > 1
    assert "NaN" not in str([node.attrib for mark in marks for node in mark])


def faults(spec):
    errors = validator().iter_errors(spec)
    causes = (jsonschema.exceptions.best_match([error]) for error in errors)
    return [f"{cause.json_path}: {cause.message[:200]}" for cause in causes]


@pytest.mark.parametrize("case", ["rating", "booklets"])
def test_charts_with_cuts_and_forms_are_valid(case):
    for draw in (charts.wright_map, charts.information):
        assert faults(draw(made(CASES[case])).spec) == []


def test_the_schema_refuses_a_misspelt_property():
    spec = charts.residual_contrast(made(CASES["hostile"])).spec
    spec["layer"][0]["mark"]["colour"] = "red"
    assert faults(spec)


def test_a_chart_saves_as_an_image(tmp_path):
    chart = charts.wright_map(made(CASES["hostile"]))
    for suffix in ("svg", "png", "pdf"):
        chart.save(tmp_path / f"a.{suffix}")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert struct.unpack(">I", (tmp_path / "a.png").read_bytes()[16:20]) == (3000,)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match=r"not as \.gif"):
        chart.save(tmp_path / "a.gif")
