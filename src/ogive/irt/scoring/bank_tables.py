"""The score table and the information of a form that is made of a stored bank's items."""

import numpy as np
import pandas as pd

from ogive.core.advice import option
from ogive.core.errors import InputError, listing
from ogive.core.options.values import Names
from ogive.data.naming import match_names, split_patterns
from ogive.irt.bank import Bank, as_populations
from ogive.irt.population.normal import Priors
from ogive.irt.scoring.person_measures import measure_groups
from ogive.irt.scoring.person_table import measure_columns
from ogive.irt.scoring.score_table import (
    information_table,
    scale_grid,
    summed_score_means,
    whole_test_groups,
)
from ogive.numerics.arrays import Flags, Ints


def raw_score_table(bank: Bank, names: Names | None) -> pd.DataFrame:
    model, form = bank.model, _form(bank, names)
    prior = as_populations([bank.known_population]).as_priors()
    if model.is_rasch:
        groups = whole_test_groups(model, form)
        raw: Ints = groups.raw.astype(np.int64)
        measures = measure_groups(model, groups, Priors.alike(prior, len(raw)), bank.scale_error)
        columns = measure_columns(measures, "wle", bank.units)
    else:
        raw, means = summed_score_means(model, form, prior, bank.scale_error)
        columns = measure_columns({"eap": means}, "eap", bank.units)
    return pd.DataFrame({"raw_score": raw + _base_score(bank, form), **columns})


def form_information(bank: Bank, names: Names | None) -> pd.DataFrame:
    """On the same measures for every form."""
    form, population = _form(bank, names), bank.known_population
    measures = scale_grid(bank.model, as_populations([population]))
    return information_table(
        bank.model.take(form), population, bank.units, _base_score(bank, form), measures
    )


def _form(bank: Bank, names: Names | None) -> Ints:
    """The positions of the named items, rising, without those in their field test."""
    is_scored: Flags = np.array([item.status != "field test" for item in bank.items])
    if names is None:
        if splits := bank.rules.repairs.splits:
            raise InputError(
                f"The bank has a version of {listing(splits)} for each group, and nobody answers "
                f"them all. Name one group's items in {option('items')}."
            )
        return np.flatnonzero(is_scored)
    wanted = split_patterns(names, bank.names)
    found = match_names(wanted, bank.names)
    if unknown := [name for name in wanted if name not in found]:
        raise InputError(
            f"{option('items')} names {listing(unknown)}, but the bank has {listing(bank.names)}."
        )
    form: Ints = np.flatnonzero(np.isin(bank.names, list(found.values())) & is_scored)
    if not bank.model.categories.active[form].any():
        raise InputError(f"{option('items')} names no item that takes part in measuring.")
    return form


def _base_score(bank: Bank, form: Ints) -> int:
    """The raw score, in the user's codes, of someone lowest on each of the items that measure.

    An item that everyone answered alike counts with the answer that is usual on it.
    """
    model, categories = bank.model, bank.model.categories
    usual = model.chances(form, np.array([bank.known_population.mean])).argmax(axis=0)
    return int((categories.lowest[form] + np.where(categories.active[form], 0, usual)).sum())
