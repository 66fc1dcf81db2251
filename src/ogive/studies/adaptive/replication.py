"""One replication of a study: a bank, its examinees, and every test design on them."""

import json
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ogive.adaptive.design import AnyBank, Design
from ogive.adaptive.engine import Engine
from ogive.adaptive.simulation import usage
from ogive.adaptive.simulation.batch import administer, check_count
from ogive.adaptive.simulation.examinees import Examinees
from ogive.banks.kinds import kind_of, trait_of
from ogive.core.errors import InputError
from ogive.data.build import build_responses
from ogive.data.layout import Layout
from ogive.data.q_matrix import QMatrix
from ogive.data.table import Table
from ogive.skills import diagnosing, generation
from ogive.skills.bank import SkillBank
from ogive.skills.models.profiles import skill_bits
from ogive.skills.settings import Settings
from ogive.studies.adaptive.generated_banks import (
    higher_order,
    make_bank,
    mean_correlation,
    slope_of,
    with_population,
)
from ogive.studies.adaptive.plan import StudyPlan, combinations
from ogive.studies.adaptive.sloped_banks import make_sloped_bank

Levels = dict[str, Any]
_BANK, _EXAMINEES, _SAMPLE = range(3)


class Replicator:
    """Runs a study's jobs, each one replication of one condition of the bank.

    A replication's random numbers depend on its number alone, so conditions share them.
    """

    def __init__(self, plan: StudyPlan, files: Mapping[str, AnyBank]) -> None:
        self.plan, self.files = plan, files
        self.jobs = list(product(combinations(plan.bank_levels), range(1, plan.replications + 1)))
        self.populations: list[dict[str, Any]] = []
        for skills in plan.bank.skills or ():
            for name, population in plan.populations.items():
                rates = np.resize(population.mastery, skills)
                slope = slope_of(population, rates)
                self.populations.append(
                    {
                        "population": name,
                        "skills": skills,
                        "mastery": rates.tolist(),
                        "slope": slope,
                        "correlation": mean_correlation(rates, slope),
                    }
                )
        if len({kind_of(bank).name for bank in files.values()}) > 1:
            raise InputError("A study's banks must be all of skills, or all on a scale.")
        self.tests_in_words: dict[str, None] = {}
        for levels in combinations(plan.bank_levels):  # a design is refused before any is run
            bank = self._bank(levels, 1)
            for test in combinations(plan.test_levels):
                design = Engine(trait_of(bank), _design(test)).design
                check_count(plan.examinees, min(design.longest, len(bank.items)))
                self.tests_in_words[design.in_words()] = None

    def _seed(self, replication: int, purpose: int) -> int:
        return int(np.random.default_rng([self.plan.seed, replication, purpose]).integers(2**62))

    def _bank(self, levels: Levels, replication: int) -> AnyBank:
        if "file" in levels:
            return self.files[levels["file"]]
        rng = np.random.default_rng(self._seed(replication, _BANK))
        if "model" in levels:
            return make_sloped_bank(rng, levels["items"], levels["model"], levels["slope"])
        bank = make_bank(
            rng,
            levels["items"],
            levels["skills"],
            levels["density"] if levels["structure"] == "complex" else None,
            self.plan.qualities[levels["quality"]],
        )
        population = next(
            p
            for p in self.populations
            if (p["population"], p["skills"]) == (levels["population"], levels["skills"])
        )
        return with_population(
            bank, higher_order(np.array(population["mastery"]), population["slope"])
        )

    def __call__(self, job: int) -> Any:
        """The job's outcome in plain values, the same whether fresh or from a checkpoint."""
        return json.loads(json.dumps(self._replicate(*self.jobs[job]), default=np.generic.item))

    def _replicate(
        self, levels: Levels, replication: int
    ) -> tuple[list[tuple[Levels, dict[str, Any]]], dict[str, Any]]:
        """Each condition with its figures, and a description of the bank and the examinees."""
        bank, rows = self._bank(levels, replication), []
        trait = estimated = trait_of(bank)
        simulation = trait.simulation
        examinees = Examinees.drawn(trait, self.plan.examinees, self._seed(replication, _EXAMINEES))
        # Only a population of profiles is estimated again; any other bank keeps the one it has.
        if "estimated" in self.plan.test.prior and isinstance(bank, SkillBank):
            estimated = trait_of(self._with_estimated_population(bank, replication))
        for test in combinations(self.plan.test_levels):
            engine = Engine(estimated if test["prior"] == "estimated" else trait, _design(test))
            record = administer(engine, examinees)
            figures: dict[str, Any] = {"replication": replication, **simulation.recovery(record)}
            figures |= simulation.study_figures(record)
            figures |= usage.figures(record)
            del figures["blueprint_breaches"]
            rows.append((levels | test, figures))
        return rows, levels | simulation.study_counts(examinees.truth)

    def _with_estimated_population(self, bank: SkillBank, replication: int) -> SkillBank:
        """The bank with the population that a sample of other persons shows.

        They answer a form that favours short items, spread over the skills.
        """
        needs, seed = bank.lattice.needs, self._seed(replication, _SAMPLE)
        turn = (
            pd.Series(0, range(len(needs)))
            .groupby(needs @ skill_bits(len(bank.skills)))
            .cumcount()
            .to_numpy()
        )
        chosen = np.sort(
            np.argsort(turn + 4 * needs.sum(axis=1), kind="stable")[: self.plan.sample.items]
        )
        form = replace(bank, items=tuple(bank.items[j] for j in chosen))
        answers = generation.generate(form, self.plan.sample.persons, None, seed).responses
        data = build_responses(Table(answers, "the sample"), Layout(known_items=form.names))
        q = QMatrix(form.names, bank.skills, needs[chosen], "the sample's form")
        fitted = diagnosing.diagnose(data, q, Settings(model="dina", method="ml"))
        return replace(bank, population=fitted.bank.population)


def _design(test: Levels) -> Design:
    design = Design(**test)
    if design.rule == "random":  # the baseline, whatever spreads the other rules' items
        design = replace(design, randomesque=None, progressive=None)
    return replace(design, prior="population") if design.prior == "estimated" else design
