"""What a command file's `estimate` asks for, as Ogive's responses and settings."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ogive.core.options.values import Names
from ogive.data.columns import read_numbers
from ogive.data.naming import item_names
from ogive.data.responses import MOST_ITEMS, Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.data.scoring.keys import keyed_items
from ogive.io.conquest.anchors import item_anchors, population
from ogive.io.conquest.commands import Command, named
from ogive.io.conquest.model import Job, Model, read_model
from ogive.io.conquest.responses import Cases, read_cases
from ogive.io.conquest.selection import refuse_shared_ids
from ogive.irt.design.anchors import Anchors
from ogive.irt.design.settings import Settings
from ogive.irt.estimators.optimise import Stopping

# Ogive converges fully, and always works out errors, fit and abilities.
IDLE_OPTIONS = (
    "convergence", "deviancechange", "stderr", "fit", "abilities", "matrixout", "ifit", "pfit",
    "switchtonr",
)  # fmt: skip
OPTIONS = ("method", "nodes", "minnode", "maxnode", "iterations", "distribution", *IDLE_OPTIONS)
_MOST_LEVELS = 50


def last_named(commands: Sequence[Command], name: str, estimate: Command) -> Command:
    if not (found := named(commands, name)):
        raise estimate.error(f"it needs a {name} command before it.")
    return found[-1]


def read_labels(commands: Sequence[Command], cases: Cases) -> dict[str, dict[str, str]]:
    """The labels that the commands give, by variable and value."""
    labels: dict[str, dict[str, str]] = {}
    for command in named(commands, "labels"):
        name = command.options.lower()
        if command.input:
            lines = [line for _, line in command.files.lines(command.input, command.line)[1]]
        else:
            lines = [command.arguments]
        for line in lines:
            if line.startswith("===>"):
                name = line[4:].strip().lower()
            elif len(parts := line.split(None, 1)) == 2:
                value, label = parts
                variable = "item" if name in (cases.facet, f"{cases.facet}s") else name
                labels.setdefault(variable, {})[value] = label.strip().strip('"')
    return labels


def _responses(
    cases: Cases, model: Model, names: list[str], source: str
) -> tuple[Responses, list[str]]:
    """The cases as responses, and the levels of the model's group term."""
    persons = pd.Index(cases.fields["pid"] if "pid" in cases.fields else cases.case_numbers)
    scores = np.nan_to_num(cases.scores).astype(np.int16)
    keyed = {names[i]: (cases.answers[:, i], right) for i, right in cases.right.items()}
    data = Responses(
        answers=ScoreMatrix.from_dense(scores, ~np.isnan(cases.scores)),
        items=tuple(names),
        persons=persons.set_names("person"),
        fields=cases.fields.drop(columns="pid", errors="ignore"),
        source=source,
        place=lambda row: f"{cases.source}, line {cases.lines[row]}",
        items_were_inferred=False,
        weights=cases.weights,
        keyed=keyed_items({} if model.interaction else keyed, cases.codes),
    )
    if model.group is None:
        return data, []
    numbers, levels = data.classes(data.field_name(model.group, "model"))
    if (numbers < 0).any() or not 2 <= len(levels) <= min(_MOST_LEVELS, MOST_ITEMS // len(names)):
        raise data.error(
            f"the model's term {model.group} needs a value for every case, and 2 to "
            f"{_MOST_LEVELS} different ones."
        )
    if model.interaction:
        matrix = data.answers
        items = (matrix.items * len(levels) + np.repeat(numbers, matrix.lengths)).astype(np.int32)
        data = replace(
            data,
            answers=replace(matrix, items=items, n_items=len(names) * len(levels)),
            items=tuple(f"{name}[{level}]" for name in names for level in levels),
        )
    return data, levels


def _scales(model: Model, names: list[str], items: tuple[str, ...]) -> dict[str, Names] | None:
    """The items that share their steps. Under an interaction, each name has several items."""
    if model.steps != "item*step":
        return {"step": items}
    per_name = len(items) // len(names)
    if per_name == 1:
        return None
    return {name: items[i * per_name :][:per_name] for i, name in enumerate(names)}


def _grid(estimate: Command, options: dict[str, str]) -> tuple[float, float]:
    try:
        return float(options.get("minnode", -6)), float(options.get("maxnode", 6))
    except ValueError:
        raise estimate.error("minnode and maxnode must be numbers.") from None


def cases_of(commands: Sequence[Command], estimate: Command) -> Cases:
    """The data of an `estimate`. commands: those before it."""
    data, layout = (last_named(commands, name, estimate) for name in ("datafile", "format"))
    return read_cases(data, layout, commands)


def estimate_options(estimate: Command) -> dict[str, str]:
    options = estimate.settings(estimate.options, OPTIONS)
    if not "normal".startswith(options.get("distribution", "normal").lower()):
        raise estimate.unsupported(f"distribution={options['distribution']}")
    methods = ("gauss", "quadrature", "montecarlo")
    return options | {"method": estimate.word(options.get("method", "gauss"), methods)}


def stopping_of(estimate: Command) -> Stopping:
    iterations = estimate_options(estimate).get("iterations", "1000")
    return Stopping(estimate.whole(iterations, 0, 10**9) or Stopping.max_iterations)


def make_job(commands: Sequence[Command], estimate: Command, cases: Cases, constraint: str) -> Job:
    """The job of an `estimate`. commands: those before it."""
    layout = last_named(commands, "format", estimate)
    refuse_shared_ids(layout, cases.fields, cases.source, cases.lines)
    model = read_model(last_named(commands, "model", estimate), cases)
    given = read_labels(commands, cases).get("item", {})
    of_all = [given.get(str(n), "") for n in range(1, cases.item_numbers[-1] + 1)]
    all_names = item_names(of_all)
    labels = [of_all[n - 1] for n in cases.item_numbers]
    names = [all_names[n - 1] for n in cases.item_numbers]
    data, levels = _responses(cases, model, names, str(estimate.files.control))
    regressors = []
    for command in named(commands, "regression"):
        regressors = re.findall(r"[^\s,+]+", command.arguments.lower())
        for name in regressors:
            if name not in data.fields or not np.isfinite(read_numbers(data.fields[name])).all():
                raise command.error(
                    f"{name[:30]!r} must be a variable of the format, with a number for every case."
                )
    options = estimate_options(estimate)
    method = options["method"]
    regress = list(regressors)
    if model.group and not model.interaction:
        regress.append(f"{model.group}={levels[0]}")
    settings = Settings(
        method="mml",
        place_unused_ends=False,
        allow_for_sample=False,
        assignment="random",
        scales=_scales(model, names, data.items),
        regress=regress or None,
        contrasts=bool(model.interaction),
        stopping=stopping_of(estimate),
    )
    nodes = estimate.whole(options.get("nodes", "15"), 2, 10**6)
    job = Job(
        cases=cases,
        model=model,
        labels=labels,
        levels=levels,
        data=data,
        settings=settings,
        constraint=constraint,
        regressors=regressors,
        nodes=nodes if method == "gauss" and nodes <= 200 else None,
        grid=_grid(estimate, options) if method == "quadrature" else None,
    )
    anchors = item_anchors(commands, job, names)
    mean, variance = population(commands, job)
    if model.interaction:
        anchors = {
            f"{name}[{level}]": anchor for name, anchor in anchors.items() for level in levels
        }
    located = any(anchor.fixes_location for anchor in anchors.values())
    if constraint == "none" and not located and mean is None:
        raise estimate.error(
            "with constraints=none, nothing sets the origin. Anchor some items, or the mean."
        )
    if constraint == "cases" and located and regressors:
        raise estimate.unsupported("constraints=cases with both anchors and a regression")
    if constraint == "items" and mean is not None and not located:
        raise estimate.unsupported(
            "an anchored mean while the items must add up to 0 (set constraints=none)"
        )
    if constraint == "cases" and mean is None:
        mean = 0.0
    return replace(
        job,
        settings=replace(
            settings,
            anchors=Anchors(anchors, data.source) if anchors else None,
            population_mean=mean,
            population_variance=variance,
        ),
    )
