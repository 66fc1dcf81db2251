"""Facets specification files, against real runs and against the same model said another way."""

import re

import numpy as np
import pytest
from support import assert_close, load_json, reference

import ogive
from ogive.core.errors import InputError
from ogive.io.companions import Companions
from ogive.io.facets.job import make_job
from ogive.io.facets.measures import measurement_report
from ogive.io.facets.syntax import parse_specification
from ogive.io.files import numbered_lines, read_text
from ogive.raters.agreement import agreement_table
from ogive.raters.bias import bias_table
from ogive.raters.elements import separation
from ogive.raters.fitting import fit_facets

PRINTED = {
    "interview": {"measure": 0.06, "infit": 0.06, "outfit": 0.06, "fair_average": 0.02},
    "posters": {"measure": 0.04, "infit": 0.03, "fair_average": 0.02},
}


def real(name):
    """The result, each facet's report by element number, and the reference figures."""
    path = reference(f"raters/{name}/spec.txt")
    result = ogive.run(path)
    job = make_job(parse_specification(numbered_lines(read_text(path)), Companions(path)))
    fit = fit_facets(job.ratings, job.model)
    reports = {
        f.facet.name: measurement_report(job, fit, f).set_index("number") for f in job.facets
    }
    return result, reports, load_json(path.with_name("figures.json"))


@pytest.mark.parametrize("name", ["guilford", "interview", "posters"])
def test_real_runs_match_the_converged_figures(name):
    result, reports, figures = real(name)
    expected, fit = figures["converged"], result.fit
    for facet, given in expected["facets"].items():
        report = reports[facet]
        for number, row in (given["elements"] | expected["extreme"].get(facet, {})).items():
            assert_close(report.loc[int(number), list(row)].astype(float), [*row.values()], 0.002)
        usual, summary = report[report["extreme"] == 0], given["summary_without_extremes"]
        for kind in ("population", "sample"):
            ours = separation(usual["measure"].to_numpy(), usual["se"].to_numpy(), kind == "sample")
            assert_close([ours[key] for key in summary[kind]], [*summary[kind].values()], 0.002)
        assert ours["chi_square"] == pytest.approx(summary["fixed_chi_square"], abs=0.002)
    assert_close(result.thresholds["threshold"], expected["thresholds"], 0.002)
    assert_close(-2 * fit.convergence.log_likelihoods[-1], expected["deviance"], 0.002)
    assert_close(result.persons["measure"], reports[fit.ratings.persons.name]["measure"], 1e-4)
    if agreement := expected.get("agreement_without_extremes"):
        table = agreement_table(fit, fit.ratings.facet(fit.ratings.rater), fit.layout.taking_part)
        assert_close(table[list(agreement)].sum() / 2, list(agreement.values()), 0.002)


@pytest.mark.parametrize("name", PRINTED)
def test_real_runs_match_what_facets_printed(name):
    result, reports, figures = real(name)
    for facet, elements in figures["printed"]["facets"].items():
        for number, row in elements.items():
            ours = reports[facet].loc[int(number)]
            assert (ours["score"], ours["count"]) == (row["score"], row["count"])
            for column, tolerance in PRINTED[name].items():
                if row.get(column) is not None and row[column] != 9:
                    assert_close(ours[column], row[column], tolerance)
            if name == "posters" and (row.get("outfit") or 9) < 9:
                assert_close(ours["outfit"], row["outfit"], 0.01 + 0.02 * row["outfit"])
    tolerance = 0.1 if name == "interview" else 0.02
    assert_close(result.thresholds["threshold"], figures["printed"]["thresholds"], tolerance)
    if name == "posters":
        text = result.files["spec.out.txt"]
        assert re.search("opportunities: 1790  Exact agreements: 835 .* Expected: 843.4", text)
        assert re.search(r"6\.80 +1\.82 .*165 \(Maximum\)", text)


def test_guilfords_bias_terms():
    result, reports, figures = real("guilford")
    facets = [result.fit.ratings.facet(name) for name in ("Judges", "Scientists")]
    table = bias_table(result.fit, facets).set_index([0, 1])
    for kind, tolerance in (("converged", 0.002), ("printed", 0.05)):
        for row in figures[kind]["bias"]:
            ours = table.loc[str(row.pop("judge")), str(row.pop("scientist"))]
            columns = list(row) if kind == "converged" else ["observed", "size", "se"]
            assert_close(ours[columns], [row[column] for column in columns], tolerance)
    for facet, measures in figures["printed"]["measures"].items():
        assert_close(reports[facet]["measure"][[*map(int, measures)]], [*measures.values()], 0.05)
    assert "(all = 0) chi-squared: 42.8  d.f.: 21" in result.files["spec.out.txt"]


RNG = np.random.default_rng(3)
SCORES = RNG.binomial(3, RNG.beta(6, 6, (25, 1, 1)), (25, 4, 3))
RATERS = "2,Raters\n1-4"


def follow(
    folder, head="Models=?,?,?,R3", raters=RATERS, row="{p},{r},1-3,{s}", codes="0123", more=""
):
    """A simulated class of 25, with four raters and three criteria."""
    rows = [
        row.format(p=p + 1, r=r + 1, s=",".join(codes[score] for score in SCORES[p, r]))
        for p, r in np.ndindex(25, 4)
    ]
    labels = f"Labels=\n1,Pupils\n1-25\n*\n{raters}\n*\n3,Criteria\n1-3\n*\n{more}"
    (folder / "marks.csv").write_text("\n".join(rows))
    (folder / "s.txt").write_text(f"Facets=3\n{head}\n{labels}\nData=C:\\old\\MARKS.CSV\n")
    return ogive.run(folder / "s.txt")


@pytest.mark.parametrize(
    "change",
    [
        {"head": "model = ?, ?, ?, R ; usual\nNon-centred=1\nUsort=u\nScore files=a"},
        {
            "head": "Models=\n?,1-2,?,mine\n?,?,?,mine\n*\n"
            "Rating (or other) scale=mine,R3,General\n*"
        },
        {"head": "Models=?,?,?,R9", "codes": "1259"},
        {
            "head": "Models=?,?,?,s\nRating scale=s,R3\n0=,,,F\n1=,,,C+D\n2=,,,B\n3=,,,A\n*",
            "codes": "FDBA",
        },
        {"head": "Models=?,?,?,R3\nDvalues=3,1-3", "row": "{p}\t{r}\t{s}"},
        {"head": "Models=?,?,?,R3\nEntered=2,1,3", "row": "{r} {p} 1-3a {s}"},
        {"head": "Models=?,?,?,R3\nPositive=1,2"},
        {"head": "Models=?,?,?,R3\nNegative=2,3\nCenter=2,3"},
        {
            "head": "Models=?,?,?,R3\nDelements=L",
            "raters": "2,Raters\n1=r1\n2=r2\n3=r3\n4=r4\n*\n1,Pupils\n"
            + "\n".join(f"{n}=p{n}" for n in range(1, 26)),
            "row": "p{p},r{r},1-3,{s}",
        },
        {"raters": "2,Raters,G\n1-4=,0,1"},
        {"row": "R2,{p},{r},1-3,{s}\n{p},9,1-3,0,0,0\n{p},{r},1-3,.,7,-1"},
        {
            "head": "Facets=4\nModels=?,?B,?,?B,R3\nDvalues=4,2,$Group",
            "raters": "2,Raters\n1-2=,,1\n3-4=,,2",
            "more": "4,Site,D\n1-2\n*",
        },
    ],
)
def test_another_way_to_say_the_same(change, tmp_path):
    expected, result = follow(tmp_path), follow(tmp_path, **change)
    assert_close(result.facets["measure"][:7], expected.facets["measure"], 1e-4)
    assert_close(result.thresholds["threshold"], expected.thresholds["threshold"], 1e-4)


def test_a_scale_for_each_element(tmp_path):
    each = follow(tmp_path, "Models=?,?,#,R3")
    listed = follow(tmp_path, "Models=\n?,?,1,R3\n?,?,2,R3\n?,?,3,R3\n*")
    assert len(each.thresholds) == 9
    assert_close(each.fit.values, listed.fit.values, 1e-6)


def test_anchors_are_in_the_files_signs_and_units(tmp_path):
    head = "Models=?,?,?,s\nPositive=1,2\nUmean=50,10\nRating scale=s,R4\n0=,0,A\n"
    steps = "1=,-10,A\n2=,0,A\n3=,5,A\n4=,20,A\n*"
    result = follow(tmp_path, head + steps, "2,Raters,A\n1=kind,60\n2-4")
    assert result.facets["measure"][0] == 40
    assert result.thresholds["threshold"].tolist() == [-10, 0, 5, 20]
    assert re.search(r" 60\.00 .* 1 kind \(Anchored\)", result.files["s.out.txt"])


def test_a_run_with_everything_anchored_measures_the_persons(tmp_path):
    free = follow(tmp_path)
    values = [f"{value:.8f}" for value in free.fit.values]
    steps = "\n".join(f"{n}=,{value},A" for n, value in enumerate([0, *values[7:]]))
    raters = "\n".join(f"{n}=,{value}" for n, value in enumerate(values[:4], 1))
    criteria = "\n".join(f"{n}=,{value}" for n, value in enumerate(values[4:7], 1))
    head = f"Models=?,?,?,s\nRating scale=s,R3\n{steps}\n*"
    held = follow(tmp_path, head, f"2,Raters,A\n{raters}\n*\n3,Criteria,A\n{criteria}")
    assert set(held.facets["status"]) == {"anchored"}
    assert_close(held.persons["measure"], free.persons["measure"], 1e-5)


def test_the_advice_on_the_origin_works(tmp_path):
    anchored = "2,Raters,A\n1=,1\n2-4"
    with pytest.raises(InputError, match="Set Noncenter=1"):
        follow(tmp_path, "Models=?,?,?,R3\nNoncenter=2", anchored)
    assert follow(tmp_path, "Models=?,?,?,R3\nNoncenter=1", anchored).facets["measure"][0] == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"head": "Models=?,?,?,R3\nShrink=1"}, "line 3: Shrink= is no keyword"),
        ({"head": "Models=?,?,?,R3,2"}, "a model's weight"),
        ({"head": "Models=?,-?,?,R3"}, r"term -\?"),
        ({"head": "Models=?,?,?,B3"}, "binomial"),
        ({"head": "Models=?,?,R3"}, "a term for each of the 3"),
        ({"head": "Models=?,?,?,R3\nNoncenter=1,2"}, "no origin"),
        ({"row": "{p},{r},1-2,{s}"}, "more ratings"),
        ({"row": "{p},0,1-3,{s}"}, "does not apply"),
        ({"codes": ["0", "1", "1.5", "2"]}, "1.5 is no whole number"),
    ],
)
def test_what_cannot_be_followed_stops_the_run(change, message, tmp_path):
    with pytest.raises(InputError, match=message):
        follow(tmp_path, **change)
