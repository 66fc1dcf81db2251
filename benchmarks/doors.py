"""Every verb, in Python and as a command, on odd shapes at a usual size and at ten times that."""

import sys
from functools import partial

import numpy as np
import pandas as pd

import ogive
from benchmarks import rasch_data
from benchmarks.running import best_of, call, command, show

COLUMNS = (
    "Case",
    "Rows",
    "pandas' read, s",
    "Python, s",
    "Command, s",
    "Times the read",
    "Peak MB",
    "Growth",
    "Met",
)
MOST_GROWTH, MOST_START_UP = 12, 4


def ratings(rng, persons, tops=(1,) * 30):
    return rasch_data.make(
        rasch_data.Workload(persons, tops, "complete", None), rng.integers(2**32)
    )[0]


def scattered(rng, persons):
    frame = ratings(rng, persons, (1,) * 60)
    return frame.mask(rng.random(frame.shape) < 0.05)


def sparse(rng, persons, items=20_000, each=40):
    chosen = (
        rng.integers(items, size=(persons, 1))
        + rng.integers(1, 400, (persons, each)).cumsum(axis=1)
    ) % items
    right = (
        rng.logistic(size=chosen.shape)
        < rng.normal(size=(persons, 1)) - rng.normal(0, 0.7, items)[chosen]
    )
    return pd.DataFrame(
        {
            "person": np.repeat(np.arange(persons), each),
            "item": np.strings.add("i", chosen.ravel().astype(str)),
            "score": right.ravel().astype(int),
        }
    )


def grouped(rng, persons):
    return ratings(rng, persons).assign(school=rng.integers(50, size=persons))


def skill_bank(skills, items):
    rng = np.random.default_rng(0)
    needs = (rng.random((items, skills)).argsort() < 1) | (
        np.arange(items)[:, None] % skills == np.arange(skills)
    )
    needs[: 2 * skills] = np.tile(np.eye(skills, dtype=bool), (2, 1))
    table = pd.DataFrame(needs.astype(int)).add_prefix("s")
    return table.assign(item=[f"i{n}" for n in range(items)], guess=0.15, slip=0.1)


def learners(rng, persons, skills=12):
    return ogive.generate(skill_bank(skills, 48), persons, seed=1).responses


def strings(rng, persons):
    return ratings(rng, persons).astype(str).sum(axis=1).to_frame("0" * 30)


SIDE_FILES = {
    "q.csv": lambda: (
        skill_bank(12, 48)
        .drop(columns=["guess", "slip"])
        .set_index("item")
        .reset_index()
        .to_csv(index=False)
    ),
    "skills.csv": lambda: skill_bank(12, 48).to_csv(index=False),
    "bank.csv": lambda: (
        "item,difficulty\n" + "".join(f"i{n + 1:04},{np.sin(n):.3f}\n" for n in range(1000))
    ),
    "run.ctl": lambda: "NI=30\nITEM1=1\nNAME1=31\nDATA=data.csv\n&END\n",
    "run.cqc": lambda: (
        "datafile data.csv; format responses 1-30; model item; estimate; show; itanal; show cases;"
    ),
    "study.toml": lambda: (
        "replications = 2\n[bank]\nskills = [5, 8]\n[test]\nrule = ['mi', 'pwkl']\n"
    ),
}
DATA = "data.csv"
# The verb, its first argument and its options; the data, and their usual size. Without data, the
# size is the last option's value.
CASES = {
    "1000-items-each": ("calibrate", DATA, {}, partial(ratings, tops=(1,) * 1000), 1000),
    "20-categories": (
        "calibrate",
        DATA,
        {"categories": "0..19"},
        partial(ratings, tops=(19,) * 20),
        5000,
    ),
    "20000-items": ("calibrate", DATA, {}, sparse, 20_000),
    "50-groups": ("calibrate", DATA, {"group": "school"}, grouped, 10_000),
    "all-anchored": (
        "calibrate",
        DATA,
        {"anchors": "bank.csv"},
        partial(ratings, tops=(1,) * 200),
        5000,
    ),
    "scattered-blanks": ("calibrate", DATA, {}, scattered, 10_000),
    "compare": ("compare", DATA, {}, ratings, 10_000),
    "reliability-200-items": ("reliability", DATA, {}, partial(ratings, tops=(2,) * 200), 3000),
    "score-1000-items": (
        "score",
        DATA,
        {"bank": "bank.csv"},
        partial(ratings, tops=(1,) * 1000),
        1000,
    ),
    "diagnose-12-skills": ("diagnose", DATA, {"q": "q.csv", "model": "dina"}, learners, 1000),
    "score-12-skills": ("score", DATA, {"bank": "skills.csv"}, learners, 10_000),
    "check-q-12-skills": ("check_q", "q.csv", {}, None, 0),
    "run-winsteps": ("run", "run.ctl", {}, strings, 10_000),
    "run-conquest": ("run", "run.cqc", {}, strings, 10_000),
    "generate-1000-items": ("generate", "bank.csv", {"persons": 0}, None, 2000),
    "simulate-1000-items": ("simulate", "bank.csv", {"length": 30, "examinees": 0}, None, 10_000),
    "simulate-12-skills": ("simulate", "skills.csv", {"examinees": 0}, None, 10_000),
    "study-4-conditions": ("study", "study.toml", {"examinees": 0}, None, 10_000),
}
WORKLOADS = ("start-up", *CASES)


def start_up(rng, folder):
    ratings(rng, 500, (2,) * 20).to_csv(folder / DATA, index=False)
    times = [
        (
            call(sys.executable, "-c", "import pandas, scipy.optimize"),
            call(sys.executable, "-m", "ogive", "--help"),
            *command("calibrate", folder / DATA, "--out", folder / "first"),
        )
        for _ in range(5)
    ]
    imports, helping, whole, mb = np.min(times, axis=0)
    met = whole <= MOST_START_UP * imports
    show("start-up: --help", "", "", "", f"{helping:.2f}", "", "", "", "")
    show(
        "start-up: a class, with its report",
        500,
        f"{imports:.2f} to import",
        "",
        f"{whole:.2f}",
        f"{whole / imports:.1f}",
        round(mb),
        "",
        "yes" if met else "NO",
    )
    return met


def run_workload(name, options, folder):
    rng, before, met = np.random.default_rng(options.seed), None, True
    if name == "start-up":
        return start_up(rng, folder)
    for side, text in SIDE_FILES.items():
        (folder / side).write_text(text())
    verb, first, given, make, usual = CASES[name]
    given = {option: folder / own if own in SIDE_FILES else own for option, own in given.items()}
    for size in dict.fromkeys(round(times * usual * options.scale) for times in (1, 10)):
        if make:
            make(rng, size).to_csv(folder / DATA, index=False)
        elif given:
            given[list(given)[-1]] = size
        read = make and best_of(lambda: pd.read_csv(folder / DATA), 3)[0]
        python = best_of(
            partial(getattr(ogive, verb), folder / first, **given), 1 if before else 2
        )[0]
        flags = (f"--{option}={own}" for option, own in given.items())
        whole, mb = command(verb.replace("_", "-"), folder / first, *flags, "--out", folder / name)
        growth = before and max(python / before[0], whole / before[1])
        met, before = not growth or growth <= MOST_GROWTH, (python, whole)
        cells = (
            f"{read:.3f}" if read else "",
            f"{python:.2f}",
            f"{whole:.1f}",
            f"{python / read:.0f}" if read else "",
        )
        show(
            name,
            f"{size:,}",
            *cells,
            round(mb),
            f"{growth:.1f}" if growth else "",
            ("yes" if met else "NO") if growth else "",
        )
    return met
