"""The verdict on several models of one set of responses, in words."""

from ogive.core.advice import Fix
from ogive.core.results import figure
from ogive.studies.comparison.models import Challenge, ComparedModels


def model_statements(result: ComparedModels) -> dict[str, str]:
    """The verdict, and then the case for and against each further model."""
    return {
        "Verdict": _verdict(result),
        **{one.model: f"{_judgment(one)} {_evidence(result, one)}" for one in result.challenges},
        **_sides(result),
        **{model: f"Not fitted: {cause}" for model, cause in result.refusals.items()},
    }


def _verdict(result: ComparedModels) -> str:
    best = result.results[result.best]
    choice = f"the {best.model_name}: calibrate with {Fix(model=result.best)}."
    if not result.challenges:
        return f"Nothing could be compared, so keep {choice}"
    with_slopes = [not one.item_model.is_rasch for one in result.results.values()]
    if all(with_slopes) or not any(with_slopes):
        return f"Use {choice}"
    if not best.item_model.is_rasch:
        return f"Slopes are worth having. Use {choice}"
    sloped = [one for one in result.challenges if not result.results[one.model].item_model.is_rasch]
    if any(one.matters for one in sloped):
        return f"This sample does not show that slopes are worth having. Keep {choice}"
    return f"Slopes would change little here. Keep {choice}"


def _judgment(challenge: Challenge) -> str:
    holder = challenge.holder
    if challenge.wins:
        return f"Better than {holder}, by enough to matter."
    if challenge.is_supported:
        return f"It fits better than {holder}, but too little changes to matter."
    if challenge.gain <= 0:
        return f"No better than {holder}."
    if challenge.matters:
        return (
            f"It may be better than {holder}, but these persons are too few to tell its changes "
            "from noise."
        )
    return f"No improvement on {holder} that matters."


def _evidence(result: ComparedModels, challenge: Challenge) -> str:
    agreement, gain, bic = challenge.agreement, challenge.gain, challenge.bic_gain
    before, after = (
        figure(result.results[model].estimation.reliability["EAP"], 3)
        for model in (challenge.holder, challenge.model)
    )
    return (
        f"It predicts each response {abs(gain):.2%} {'better' if gain > 0 else 'worse'}, and its "
        f"BIC is {abs(bic):,.0f} {'lower (better)' if bic > 0 else 'higher (worse)'}. "
        f"EAP reliability goes from {before} to {after}. The measures correlate "
        f"{figure(agreement.correlation, 3)} and typically move by "
        f"{figure(agreement.change_over_error)} of their standard error; "
        f"{agreement.share_beyond_error:.1%} move by more than it."
    )


def _sides(result: ComparedModels) -> dict[str, str]:
    if result.cuts.empty:
        return {}
    cases = []
    for model, rows in result.cuts.groupby("model", sort=False):
        shares = (
            f"{share:.1%} at {figure(cut)}"
            for cut, share in zip(rows["cut"], rows["changing_sides"], strict=True)
        )
        cases.append(f"under {model}, {', '.join(shares)}")
    where = "the quartiles" if result.cut_scores is None else "the cuts"
    return {
        "Cuts": f"Persons who would change sides at {where} of {result.simplest}, if as many "
        f"pass: {'; '.join(cases)}."
    }
