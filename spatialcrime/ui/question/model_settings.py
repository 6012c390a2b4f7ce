"""The sidebar's Model settings: covariates, exposure, the model, and the options that go with it."""

from dataclasses import replace

import streamlit as st

from spatialcrime.city.city import City
from spatialcrime.city.commuting import SEGMENTS, segments_of
from spatialcrime.city.neighbors import EQUAL, LEARNED, ONLY, Neighbors
from spatialcrime.engine.kernels import KERNELS, Kernel
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.engine.models.model import FAMILIES
from spatialcrime.engine.models.priors import FORMS, ROLES, Prior, parse_priors, spell_priors
from spatialcrime.question.covariates import default_covariates
from spatialcrime.question.defaults import AUTO, WIDEST_BANDWIDTH, family_of
from spatialcrime.question.exposure import exposure_choices
from spatialcrime.question.question import Question
from spatialcrime.ui.address import control_key
from spatialcrime.ui.widgets import text
from spatialcrime.ui.widgets.controls import choose

MODEL, FAMILY, WEIGHT, SEGMENT = "Model", "Count distribution", "Commuting ties count", "Commuters"
_WEIGHTS = {EQUAL: "As much as borders", LEARNED: "By a learned weight", ONLY: "Instead of borders"}
_ABOUT_PRIORS = "A prior is what a model assumes before it sees the counts. The usual ones assume little."
_PRIOR_HELP = {
    "area": "How much areas may differ beyond what the factors explain.",
    "field": "How much a smooth map may vary. A lower bound keeps it flatter.",
    "local": "How much a factor’s link with crime may vary across the city.",
    "pattern": "How strong the sparse model’s patterns may be.",
    "growth": "How much an area may gain on the city, or fall behind it, over the whole period.",
    "size": "How much noisier than Poisson the counts may be. A small size is noisy.",
    "slope": "How large a factor’s effect may be, on the log scale.",
}


def ask(city: City, question: Question, opening: Question) -> Question:
    with st.expander("Model settings"):
        question = _data(city, question, opening)
        names = {key: declaration.name for key, declaration in MODELS.items()}
        model = choose(
            city, MODEL, names, opening.model, "Leroux suits most questions. Compare models tests the choice."
        )
        text.paragraph(MODELS[model].use_when, "detail")
        question = replace(question, model=model, family=_family(city, model, opening))
        if MODELS[model].has_kernel:
            question = _window(city, question, opening)
        question = replace(question, complete_cases=_complete_cases(city, opening))
    if city.commuting is not None:
        with st.expander("Commuting options"):
            question = replace(question, neighbors=str(_ties(city, question, Neighbors.parse(opening.neighbors))))
    with st.expander("Priors"):
        return replace(question, priors=_priors(city, question, opening))


def tie_options(city: City) -> Neighbors:
    """The options of commuting ties as last chosen, even while the neighbors are not commuting ones."""
    return st.session_state.get(control_key(city, "tie-options"), Neighbors("commuting"))


def controls_for(question: Question) -> dict[str, str]:
    neighbors = Neighbors.parse(question.neighbors)
    return {MODEL: question.model, FAMILY: question.family, WEIGHT: neighbors.weight, SEGMENT: neighbors.segment}


def _data(city: City, question: Question, opening: Question) -> Question:
    covariates = st.multiselect(
        "Factors (covariates)",
        list(city.measures),
        list(dict.fromkeys(opening.covariates or ())),
        format_func=lambda name: city.measures[name].label,
        key=control_key(city, "covariates"),
        placeholder="None",
        help="Features of an area that may go with its crime. Race and ethnicity are in only if you add them.",
    )
    exposures = exposure_choices(city)
    usual_exposure = next(iter(exposures))
    if opening.exposure not in exposures:
        exposures[str(opening.exposure)] = city.measures[str(opening.exposure)].label
    tip = "What crime is measured against. An area’s expected count is its share of this, times the city’s total."
    exposure = choose(city, "Exposure", exposures, str(opening.exposure), tip)
    return replace(
        question,
        covariates=None if tuple(covariates) == default_covariates(city) else tuple(covariates),
        exposure=None if exposure == usual_exposure else exposure,
    )


def _complete_cases(city: City, opening: Question) -> bool:
    return st.checkbox(
        "Complete areas only",
        opening.complete_cases,
        key=control_key(city, "complete-cases"),
        help="Leaves out the areas that lack a factor, which are otherwise filled in from their neighbors. "
        "Trends always fill them in.",
    )


def _family(city: City, model: str, opening: Question) -> str:
    names = {key: FAMILIES[key][0].upper() + FAMILIES[key][1:] for key in MODELS[model].families}
    tip = "Automatic is Poisson when each area has an effect of its own, and allows for extra noise otherwise."
    return choose(city, FAMILY, {AUTO: "Automatic"} | names, opening.family, tip)


def _window(city: City, question: Question, opening: Question) -> Question:
    kernel = choose(city, "Kernel", KERNELS, opening.kernel, "How the areas around each one are weighted.")
    unit = "areas" if Kernel.parse(kernel).adaptive else "meters"
    bandwidth = st.number_input(
        f"Bandwidth, in {unit}",
        1,
        int(WIDEST_BANDWIDTH),
        round(opening.bandwidth) if opening.bandwidth and kernel == opening.kernel else None,
        key=control_key(city, f"bandwidth-{unit}"),
        help="How far each local regression reaches. Leave it empty to let the data choose.",
        placeholder="Best by AICc",
        persist_state="session",
    )
    return replace(question, kernel=kernel, bandwidth=None if bandwidth is None else float(bandwidth))


def _ties(city: City, question: Question, opening: Neighbors) -> Neighbors:
    neighbors = Neighbors.parse(question.neighbors)
    weights = {
        key: name for key, name in _WEIGHTS.items() if key != LEARNED or MODELS[question.model].learns_tie_weight
    }
    tip = "The Leroux and BYM models can learn how much a tie should count, from nothing to as much as a border."
    weight = choose(city, WEIGHT, weights, opening.weight, tip)
    segments = {"": "Everyone"} | {key: SEGMENTS[key].label for key in segments_of(city)}
    segment = choose(city, SEGMENT, segments, opening.segment, "LODES files tell these kinds of workers apart.")
    options = st.session_state[control_key(city, "tie-options")] = Neighbors("commuting", None, weight, segment)
    if neighbors.cutoff is None:
        st.caption("These apply once the neighbors include commuting.")
        return neighbors
    return replace(options, cutoff=neighbors.cutoff)


def _priors(city: City, question: Question, opening: Question) -> tuple[str, ...]:
    """All of them, since other pages fit other models."""
    in_use = MODELS[question.model].prior_roles(family_of(question))
    labels = {role: choice.label + ("" if role in in_use else " (other models)") for role, choice in ROLES.items()}
    key = control_key(city, "priors")
    priors: dict[str, Prior] = st.session_state.setdefault(key, parse_priors(opening.priors))
    order = sorted(labels, key=lambda role: role not in in_use)
    role = choose(city, "Prior for", {role: labels[role] for role in order}, order[0], _ABOUT_PRIORS, question.model)
    st.caption(_PRIOR_HELP[role])
    prior, turn = priors[role], st.session_state.setdefault(f"{key}-resets", 0)
    forms = {form: FORMS[form].label for form in ROLES[role].forms}
    form = choose(city, "Distribution", forms, prior.form, "The shape of this prior.", f"{role}-{turn}")
    numbers = []
    for position, number in enumerate(FORMS[form].numbers):
        value = float(prior.numbers[position]) if form == prior.form else number.usual
        name = f"{key}-{role}-{form}-{position}-{turn}"
        numbers.append(
            st.number_input(
                number.name.capitalize(),
                number.lowest,
                number.highest,
                value,
                number.usual / 3,
                "%g",
                name,
                f"Now: {prior.sentence()}.",
            )
        )
    priors[role] = Prior(form, tuple(numbers))

    def reset() -> None:
        st.session_state.update({key: parse_priors(), f"{key}-resets": turn + 1})

    changed = spell_priors(priors)
    text.bullets([f"{ROLES[r].label}: {p.sentence()}" for r, p in priors.items() if p != ROLES[r].default], "detail")
    st.button(
        "Restore the usual priors",
        help="Undoes every change to them.",
        on_click=reset,
        disabled=not changed,
        type="tertiary",
    )
    return changed
