"""Write the simulated example files in src/ogive/examples. The README there says what they hold."""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).resolve().parent.parent / "src" / "ogive" / "examples"


def survey(rng):
    persons, items = 600, 14
    cohort = rng.choice(["first year", "final year"], persons)
    ability = rng.normal(0.3 + 0.4 * (cohort == "final year"), 1.2)
    taus = np.array([-1.7, -0.5, 0.5, 1.7])
    table = {"id": [f"s{n:03d}" for n in range(1, persons + 1)], "cohort": cohort}
    for number, measure in enumerate(rng.permutation(np.linspace(-1.5, 1.5, items)), 1):
        trait = ability
        if number == 5:
            trait = ability - 0.9 * (cohort == "final year")
        if number == 11:
            trait = 0.3 * ability + rng.normal(0, 1, persons)
        logits = np.arange(5) * trait[:, None] - np.append(0, np.cumsum(measure + taus))
        ratings = 1 + (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        table[f"q{number:02d}"] = pd.arrays.IntegerArray(ratings, rng.random(persons) < 0.01)
    return pd.DataFrame(table)


def wellbeing(rng):
    persons, names = 600, np.array(["mood", "sleep", "energy"])
    clinic = rng.choice(["north", "south"], persons)
    correlations = np.array([[1, 0.5, 0.7], [0.5, 1, 0.55], [0.7, 0.55, 1]])
    traits = 1.3 * rng.normal(size=(persons, 3)) @ np.linalg.cholesky(correlations).T
    listed = np.repeat([0, 1, 2], 6)
    items = [f"w{n:02d}" for n in range(1, 19)]
    table = {"id": [f"s{n:03d}" for n in range(1, persons + 1)], "clinic": clinic}
    for item, number, measure in zip(items, listed, np.tile(np.linspace(-1, 1, 6), 3), strict=True):
        trait = traits[:, 2 if item == "w12" else number]
        if item == "w03":
            trait = trait - 0.9 * (clinic == "south")
        steps = measure + np.array([-1.7, -0.5, 0.5, 1.7])
        logits = np.arange(5) * trait[:, None] - np.append(0, np.cumsum(steps))
        table[item] = 1 + (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return pd.DataFrame(table), pd.DataFrame({"item": items, "dimension": names[listed]})


def quiz(rng):
    persons, items = 400, 20
    ability, options = rng.normal(0.4, 1.1, persons), np.array(list("ABCD"))
    right = rng.integers(0, 4, items)
    correct = rng.logistic(size=(persons, items)) < ability[:, None] - np.linspace(-2, 1.8, items)
    answers = options[np.where(correct, right, (right + rng.integers(1, 4, correct.shape)) % 4)]
    answers[~correct & (rng.random(correct.shape) < 0.05)] = ""
    reached = np.where(rng.random(persons) < 0.08, rng.integers(14, items, persons), items)
    answers[np.arange(items) >= reached[:, None]] = ""
    names = [f"m{n:02d}" for n in range(1, items + 1)]
    table = pd.DataFrame(answers, columns=names)
    table.insert(0, "id", [f"p{n:03d}" for n in range(1, persons + 1)])
    right[7] = (right[7] + 1) % 4
    return table, pd.DataFrame({"item": names, "key": options[right]})


def skills(rng):
    persons, names = 1200, ["borrow", "simplify", "convert", "separate"]
    needs = np.vstack(
        [np.eye(4)] * 3 + [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 1]] * 2
    ).astype(int)
    group = rng.integers(6, size=persons)
    trait = rng.normal(0.3 * (group - 2.5), 1)[:, None]
    mastery = rng.logistic(size=(persons, 4)) < 1.3 * trait + [1, 0.4, -0.2, -0.8]
    guess, slip = rng.uniform(0.05, 0.2, (2, len(needs)))
    chances = np.where(mastery @ needs.T == needs.sum(axis=1), 1 - slip, guess)
    items = [f"f{n:02d}" for n in range(1, len(needs) + 1)]
    table = pd.DataFrame((rng.random(chances.shape) < chances).astype(int), columns=items)
    table.insert(0, "class", [f"7{'abcdef'[n]}" for n in group])
    table.insert(0, "id", [f"p{n:04d}" for n in range(1, persons + 1)])
    needs[13, 2] = 0
    return table, pd.DataFrame(needs, pd.Index(items, name="item"), names).reset_index()


def constructs(rng):
    """Each person answers only a few of each construct's items."""
    persons, items, columns, rows = 1500, 18, {}, []
    for name, each, sd in (("modelling", 6, 1.0), ("inference", 3, 0.8), ("measurement", 2, 0.5)):
        steps = rng.normal(0, 0.6, (items, 1)) + np.array([-0.6, 0.6])
        logits = (
            np.arange(3) * rng.normal(0, sd, (persons, 1, 1))
            - np.c_[np.zeros(items), steps.cumsum(axis=1)]
        )
        scores = (logits + rng.gumbel(size=logits.shape)).argmax(axis=2).astype(str)
        scores[rng.random(scores.shape).argsort() >= each] = ""
        for j in range(items):
            columns[f"{name[:3]}{j + 1:02d}"] = scores[:, j]
            rows.append((f"{name[:3]}{j + 1:02d}", name))
    table = pd.DataFrame({"id": [f"p{n:04d}" for n in range(1, persons + 1)], **columns})
    return table, pd.DataFrame(rows, columns=["item", "construct"])


def small_class(rng):
    """Raw answers; a pupil who does not know often leaves the item out."""
    persons, items = 30, 12
    knows = rng.logistic(size=(persons, items)) < rng.normal(0.4, 1.1, (persons, 1)) - np.linspace(
        -1.6, 1.6, items
    )
    right = rng.integers(4, size=items)
    answers = np.array(list("ABCD"))[
        np.where(knows, right, (right + rng.integers(1, 4, knows.shape)) % 4)
    ]
    answers[~knows & (rng.random(knows.shape) < 0.5) & (np.arange(items) < items - 1)] = ""
    names = [f"c{n:02d}" for n in range(1, items + 1)]
    table = pd.DataFrame(answers, columns=names)
    table.insert(0, "id", [f"p{n:02d}" for n in range(1, persons + 1)])
    return table, pd.DataFrame({"item": names, "key": np.array(list("ABCD"))[right]})


def pool(rng):
    """A bank of DINA items, what else is known of them, and a blueprint."""
    count, names = 120, ["borrow", "simplify", "convert", "separate", "reduce"]
    needs = rng.random((count, 5)).argsort() < 1 + np.arange(count)[:, None] % 3
    items = [f"d{n:03d}" for n in range(1, count + 1)]
    guess, slip = rng.uniform(0.05, 0.25, (2, count)).round(3)
    bank = pd.DataFrame({"item": items, "guess": guess, "slip": slip})
    content = {
        "item": items,
        "format": rng.choice(["computation", "story", "picture"], count, p=[0.5, 0.3, 0.2]),
        "key": rng.choice(list("ABCD"), count),
        "seconds": 5 * rng.integers(4, 14, count),
        "enemies": [items[j + 1] if j % 10 == 0 else "" for j in range(count)],
    }
    rows = [
        ("format", "story", 2, 4),
        ("format", "picture", 1, ""),
        ("key", "each", 1, 4),
        ("seconds", "total", "", 420),
    ]
    blueprint = pd.DataFrame(rows, columns=["property", "value", "min", "max"])
    return (
        bank.join(pd.DataFrame(needs.astype(int), columns=names)),
        pd.DataFrame(content),
        blueprint,
    )


def other_programs(answers, key):
    """The quiz in fixed columns, with a Winsteps control file and a ConQuest command file."""
    lines = answers["id"] + " " + answers.iloc[:, 1:].replace("", "9").sum(axis=1)
    right, names = "".join(key["key"]), "\n".join(key["item"])
    return {
        "dat": "\n".join(lines) + "\n",
        "ctl": (
            "TITLE = A simulated quiz\nDATA = simulated-quiz.dat\nNAME1 = 1\nNAMLEN = 4\nITEM1 = "
            f"6\nNI = 20\nCODES = ABCD9\nKEY1 = {right}\nIFILE = items.txt\n&END\n{names}\nEND "
            "LABELS\n"
        ),
        "cqc": (
            "title A simulated quiz;\ndatafile simulated-quiz.dat;\nformat pid 1-4 responses "
            f"6-25;\nkey {right} ! 1;\nmodel item;\nestimate;\nshow >> quiz.shw;\nitanal >> "
            "quiz.itn;\nshow cases ! estimates=wle >> quiz.wle;\n"
        ),
    }


if __name__ == "__main__":
    answers, key = quiz(np.random.default_rng(2))
    tables = {"survey": survey(np.random.default_rng(1)), "quiz": answers, "quiz.key": key}
    tables["skills"], tables["skills.q"] = skills(np.random.default_rng(3))
    tables["pool"], tables["pool.content"], tables["pool.blueprint"] = pool(
        np.random.default_rng(4)
    )
    tables["short"], tables["short.constructs"] = constructs(np.random.default_rng(5))
    tables["class"], tables["class.key"] = small_class(np.random.default_rng(6))
    tables["wellbeing"], tables["wellbeing.dimensions"] = wellbeing(np.random.default_rng(22))
    for suffix, text in other_programs(answers, key).items():
        (FOLDER / f"simulated-quiz.{suffix}").write_text(text, newline="\n")
    for name, table in tables.items():
        table.to_csv(FOLDER / f"simulated-{name}.csv", index=False, lineterminator="\n")
