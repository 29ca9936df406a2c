"""The shown solution in a few plain sentences, built from its numbers by fixed rules."""

import numpy as np

from genreg_core.arrays import Ints
from genreg_core.design.factors import Categorical, Numeric
from genreg_core.design.transforms import transformed_name
from genreg_core.errors import counted, listing
from genreg_core.fitted import Fitted
from genreg_core.inference.checks.scored import HELD_OUT
from genreg_core.inference.skill import skill
from genreg_core.inference.solution import Solution
from genreg_core.report import formatting
from genreg_core.report.blocks import Text
from genreg_core.report.section import Section

TITLE = "In Brief"
MOST_NAMED = 3
MOST_MEASURED = 12
"""Effects of several terms take a pass over the rows, so only the likeliest are compared."""
LONGEST_NAME = 40
ROWS_SCORED = {
    "Test": "on the test rows",
    "Validation": "on the validation rows",
    HELD_OUT: "on held-out rows",
    "Training": "on the rows that it was fitted to",
}


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def _response(fitted: Fitted) -> str:
    return _short(transformed_name(fitted.spec.response, fitted.spec.transform.get(fitted.spec.response)))


def _what_was_fitted(solution: Solution) -> str:
    fitted = solution.fitted
    rows = counted(round(fitted.data.problem.sample.count), "training row" if len(fitted.data.problems) > 1 else "row")
    kept, offered = len(solution.active_effects), counted(len(fitted.design.effects), "effect")
    effects = offered if kept == len(fitted.design.effects) else f"{f'{kept:,}' if kept else 'none'} of {offered}"
    return f"This {fitted.family.label} model of {_response(fitted)}, fitted to {rows}, uses {effects}"


def strongest_effects(solution: Solution) -> Ints:
    """By the standard deviation of what each adds to the linear predictor, which no coding of levels changes."""
    fitted, problem = solution.fitted, solution.fitted.data.problem
    slopes, owners = solution.coefficients[:, 1:], fitted.design.effect_of_term[solution.terms]
    sizes = np.linalg.norm(slopes, axis=0) * fitted.slope_units[solution.terms] / np.sqrt(problem.sample.count)
    at_most = np.bincount(owners, sizes)
    candidates = np.argsort(-at_most, kind="stable")[: min(MOST_MEASURED, np.count_nonzero(at_most))]
    spreads = np.zeros(len(candidates))
    for place, effect in enumerate(candidates):
        if (spreads >= at_most[effect]).sum() >= MOST_NAMED:
            break
        own, spreads[place] = owners == effect, at_most[effect]
        if own.sum() > 1:
            added = problem.matrix.columns(solution.terms[own]).times(slopes[:, own])
            spreads[place] = np.linalg.norm([problem.sample.deviation(values) for values in added])
    return candidates[np.argsort(-spreads, kind="stable")[:MOST_NAMED]]


def _outcome(fitted: Fitted) -> tuple[str, int]:
    """What a direction refers to, and whether that rises (1) or falls (-1) with the linear predictor."""
    family, response = fitted.family, _response(fitted)
    if family.response == "levels":
        if family.has_reference:
            return f"the chance of {response} = {_short(fitted.data.levels[0])}", 1
        return f"the level of {response}", -1
    if fitted.spec.event is not None:
        return f"the chance of {response} = {_short(fitted.spec.event)}", 1
    if family.modelled == "Hazard":
        return "the hazard", 1
    return f"the rate of {response}" if fitted.spec.trials or fitted.spec.exposure else response, 1


def _only_term(solution: Solution, effect: int) -> int | None:
    """The place among the solution's terms of an effect's one slope, if its sign alone tells the direction."""
    fitted, design = solution.fitted, solution.fitted.design
    columns = design.effects[effect]
    factor = design.factor(columns[0])
    places = np.flatnonzero(design.effect_of_term[solution.terms] == effect)
    if len(columns) > 1 or len(places) > 1 or fitted.family.n_predictors > 1:
        return None
    if isinstance(factor, Numeric) and factor.knots:
        return None
    # Beside centred products a slope is the average one. Beside any other it holds only at a reference or at zero.
    for other in (design.effects[other] for other in solution.active_effects):
        if len(other) > 1 and columns[0] in other:
            partners = (design.factor(column) for column in other if column != columns[0])
            if not fitted.spec.center_polynomials or any(isinstance(each, Categorical) for each in partners):
                return None
    return int(places[0])


def _what_matters(solution: Solution) -> str:
    fitted, effects = solution.fitted, strongest_effects(solution)
    if not effects.size:
        return ""
    outcome, rises = _outcome(fitted)
    names: list[str] = []
    by_direction: dict[str, list[str]] = {"rises": [], "falls": []}
    for effect in effects:
        place = _only_term(solution, int(effect))
        if place is None:
            names.append(_short(fitted.design.effect_labels[effect]))
        else:
            names.append(_short(fitted.design.term_labels[solution.terms[place]]))
            by_direction["rises" if rises * solution.coefficients[0, 1 + place] > 0 else "falls"].append(names[-1])
    moves = ", and ".join(f"{verb} with {listing(group)}" for verb, group in by_direction.items() if group)
    if len(solution.active_effects) == 1:
        return f": {outcome} {moves}" if moves else f", {names[0]}"
    most = f"{listing(names)} matter{'s' * (len(names) == 1)} most"
    for verb, group in by_direction.items():
        if group == names:
            return f". {most}, and {outcome} {verb} with {'it' if len(names) == 1 else 'each'}"
    return f". {most}: {outcome} {moves}" if moves else f". {most}"


def _how_well(solution: Solution) -> str:
    fitted, found = solution.fitted, skill(solution)
    if not np.isfinite(found.value) or not solution.active_effects.size:
        return ""
    where = ROWS_SCORED[found.set_name]
    if found.value <= 0:
        verdict = f"It predicts no better than a model without effects {where}"
    elif fitted.family.measure is None:
        verdict = f"It cuts the quantile's prediction loss by {formatting.percent(found.value)} {where}"
    elif fitted.data.problem.least_squares and fitted.family.link == "Identity":
        verdict = f"It explains {formatting.percent(found.value)} of the variation {where}"
    else:
        verdict = f"Its Generalized RSquare is {formatting.brief(found.value, 2)} out of 1 {where}"
    if found.set_name == "Training":
        held_out = fitted.validation.holds_out or len(fitted.data.problems) > 1
        absent = "the held-out rows give no figure" if held_out else "none were held out"
        return f"{verdict}; {absent}, so expect less on new rows."
    chose = found.set_name != "Test" and fitted.validation.holds_out and len(fitted.solutions) > 1
    return f"{verdict}{', which also chose the best solution' * chose}."


def _sizes_and_simplest(fitted: Fitted) -> tuple[Ints, int | None]:
    """Each solution's number of terms, and the best of the green zone's solutions with the fewest."""
    sizes = fitted.solutions.active.sum(axis=(1, 2))
    green = np.flatnonzero(np.array(fitted.selection.zones) == "green")
    if not green.size or not fitted.method.selects:
        return sizes, None
    return sizes, int(green[np.lexsort((fitted.selection.criterion[green], sizes[green]))[0]])


def _alternative(solution: Solution) -> tuple[str, tuple[tuple[str, int], ...]]:
    fitted, selection = solution.fitted, solution.fitted.selection
    if len(fitted.solutions) == 1 or not selection.title:
        return "", ()
    sizes, simplest = fitted.once(_sizes_and_simplest)
    size, green = int(sizes[solution.id]), selection.zones[solution.id] == "green"
    if simplest is not None and sizes[simplest] < size:
        terms, how = counted(int(sizes[simplest]), "term"), "about as well" if green else "better"
        sentence = f"A simpler model in the green zone, with {terms} instead of {size:,}, does {how}."
        return sentence, (("Show the simpler model", simplest),)
    if not green and solution.id != fitted.best:
        return f"Validation prefers Solution {fitted.best}.", (("Show the best model", fitted.best),)
    return "No simpler model is in the green zone." if simplest is not None and size else "", ()


def plain_summary(solution: Solution) -> list[Text]:
    advice, actions = _alternative(solution)
    sentences = (f"{_what_was_fitted(solution)}{_what_matters(solution)}.", _how_well(solution), advice)
    return [Text(TITLE, (" ".join(filter(None, sentences)),), actions=actions)]


SECTIONS = (Section(TITLE, plain_summary, group="Overview", opened=True),)
