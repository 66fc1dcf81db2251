"""Several dimensions on a file that shows a survey's design."""

from importlib.resources import files

import ogive


def test_naive_errors_are_withheld_and_summarise_gives_the_designs():
    names = [f"m{n:02}" for n in range(1, 17)]
    result = ogive.calibrate(
        files("ogive.examples") / "simulated-schools.csv",
        dimensions={"first": names[:8], "second": names[8:]},
        items=names,
        weights="TOTWGT",
        regress="sex",
        plausible_values=5,
    )
    for table in (result.populations, result.regression, result.dimensions):
        assert table.filter(regex="(^|_)se$").isna().all(axis=None)
    assert any("ogive summarise" in note for note in result.notes)
    means = ogive.summarise(result).estimates.query("statistic == 'mean'")
    naive = ogive.summarise(result, replicates="none").estimates.query("statistic == 'mean'")
    assert len(means) == 2
    assert (means["se"].to_numpy() > 1.2 * naive["se"].to_numpy()).all()
    assert "<h1" in result.report()
