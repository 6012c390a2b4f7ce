"""The shared sidebar: it holds the question, and mirrors it in the URL."""

from dataclasses import replace
from datetime import date

import streamlit as st

from spatialcrime.analyses import crimes
from spatialcrime.analyses.covariates import default_covariates
from spatialcrime.analyses.exposure import exposure_choices
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.risk import settle
from spatialcrime.cities.catalog import city_names
from spatialcrime.cities.city import City
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.models.catalog import MODELS
from spatialcrime.models.model import FAMILIES
from spatialcrime.neighbors.rules import DEFAULT_CUTOFF, RULES, Neighbors, build_graph, cutoff_stops
from spatialcrime.present.formats import period
from spatialcrime.ui import cache, text

BORDER_ONLY, OTHER_DATES = "Border only", "Other dates"


def current() -> tuple[City, Question]:
    """For pages. One that is run without app.py, and so without its guard, gets nothing."""
    if "asked" not in st.session_state:
        st.stop()
    return st.session_state["asked"]


def ask() -> None:
    st.session_state.pop("asked", None)
    state, names = st.session_state, city_names()
    # The last question about each city, starting with the link's, so that coming back to a city resumes it.
    if "links" not in state:
        link = _url_parameters()
        wanted = link.get("city", names)[0]
        state["city"] = next((name for name in names if name.casefold() == wanted.casefold()), wanted)
        state["links"] = {state["city"]: link}
    if state.get("city") not in names:
        text.paragraph(f'"{state.get("city")}" is not stored on this computer, so {names[0]} is shown.', "notice")
        state["city"] = names[0]
    name = st.sidebar.selectbox("City", names, key="city")
    city = cache.city(name)
    if _key(city, "crime") not in state:
        state["opening"] = _opening_question(city, state["links"].get(name, {}))
    opening = state["opening"]

    with st.sidebar:
        chosen = _crimes(city, opening)
        start, end = _period(city, chosen, opening)
        question = Question(city.name, chosen, start, end, str(_neighbors(city, opening)))
        with st.expander("Model settings"):
            question = _model(city, question, opening)
    state["links"][name] = parameters = question.to_parameters()
    if parameters != _url_parameters():
        st.query_params.from_dict(parameters)
    st.session_state["asked"] = city, question


def _url_parameters() -> dict[str, list[str]]:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def _key(city: City, control: str) -> str:
    """Each city has its own controls, since its choices are its own."""
    return f"{control}-{city.fingerprint}"


def _opening_question(city: City, link: dict[str, list[str]]) -> Question:
    try:
        asked = Question.from_parameters(link)
        build_graph(city, Neighbors.parse(asked.neighbors))
        return replace(settle(city, asked), family=asked.family)
    except SpatialCrimeError as error:
        text.paragraph(f"This link could not be followed, so the usual settings are shown. {error}", "notice")
        return replace(settle(city, Question(city.name)), family="auto")


def _crimes(city: City, opening: Question) -> tuple[str, ...]:
    return tuple(
        st.multiselect(
            "Crime",
            list(crimes.crime_choices(city)),
            opening.crimes,
            key=_key(city, "crime"),
            placeholder="Choose a crime",
            help="Groups come first, then the department’s own offense names. Choose several to combine them.",
        )
    )


def _period(city: City, chosen: tuple[str, ...], opening: Question) -> tuple[date | None, date | None]:
    try:
        spans = crimes.shared_spans(city, chosen) if chosen else ()
        dated = bool(chosen) and crimes.has_dated_incidents(city, chosen)
    except SpatialCrimeError:
        # The page explains why these types cannot be combined.
        spans, dated = (), False
    if not dated:
        st.selectbox(
            "Period",
            [period(spans).capitalize()],
            disabled=True,
            help="These counts cannot be split by date.",
        )
        return None, None

    presets = crimes.period_choices(spans)
    linked = (opening.start, opening.end)
    labels = [*presets, OTHER_DATES]
    label = st.selectbox(
        "Period",
        labels,
        labels.index(next((label for label, dates in presets.items() if dates == linked), OTHER_DATES)),
        key=_key(city, "period"),
        persist_state="session",
        help=f"The record covers {period(spans)}.",
    )
    if label != OTHER_DATES:
        return presets[label]
    start, end = (
        (opening.start or spans[0][0], opening.end or spans[-1][1]) if any(linked) else crimes.last_twelve_months(spans)
    )
    return _date(city, "From", start), _date(city, "To", end)


def _date(city: City, label: str, value: date) -> date:
    earliest, latest = date(1800, 1, 1), date(2199, 12, 31)
    value = min(max(value, earliest), latest)
    return st.date_input(
        label, value, earliest, latest, _key(city, label), format="MM/DD/YYYY", persist_state="session"
    )


def _neighbors(city: City, opening: Question) -> Neighbors:
    """The rule and the slider move each other: any cutoff means commuting, and its last stop means border."""
    state, rule_key, cutoff_key = st.session_state, _key(city, "rule"), _key(city, "cutoff")
    ties, linked = cache.commuting_ties(city), Neighbors.parse(opening.neighbors)
    rules = [rule for rule in RULES if ties is not None or rule != "commuting"]
    state.setdefault(rule_key, linked.rule)
    state.setdefault(cutoff_key, BORDER_ONLY if linked.cutoff is None else str(linked.cutoff))

    def follow_rule() -> None:
        state[cutoff_key] = str(DEFAULT_CUTOFF) if state[rule_key] == "commuting" else BORDER_ONLY

    def follow_slider() -> None:
        state[rule_key] = "border" if state[cutoff_key] == BORDER_ONLY else "commuting"

    rule = st.radio(
        "Neighbors",
        rules,
        format_func=RULES.__getitem__,
        key=rule_key,
        on_change=follow_rule,
        help="Each area’s estimate borrows from its neighbors: the areas that it touches, those plus the areas that "
        "it exchanges commuters with, or the areas whose centers are close to its own.",
    )
    if ties is None:
        st.caption(
            "This city has no commuting data, so there is no cutoff to move. The Cities page shows how to add it."
        )
        return Neighbors(rule)
    stops = sorted({*cutoff_stops(ties), linked.cutoff if linked.cutoff is not None else 1})
    cutoff = st.select_slider(
        "Commuting cutoff",
        [*map(str, stops), BORDER_ONLY],
        key=cutoff_key,
        on_change=follow_slider,
        help="Two areas become neighbors when more than this many people commute from one to the other. "
        "A lower cutoff makes more ties.",
    )
    return Neighbors(rule, int(cutoff) if rule == "commuting" else None)


def _model(city: City, question: Question, opening: Question) -> Question:
    covariates = st.multiselect(
        "Covariates",
        list(city.measures),
        list(dict.fromkeys(opening.covariates or ())),
        format_func=lambda name: city.measures[name].label,
        key=_key(city, "covariates"),
        placeholder="None",
        help="Features of an area that may go with its crime. Race and ethnicity are in only if you add them.",
    )
    exposures = exposure_choices(city)
    usual_exposure = next(iter(exposures))
    if opening.exposure not in exposures:
        exposures[str(opening.exposure)] = city.measures[str(opening.exposure)].label
    exposure = st.selectbox(
        "Exposure",
        list(exposures),
        list(exposures).index(str(opening.exposure)),
        format_func=exposures.__getitem__,
        key=_key(city, "exposure"),
        help="What crime is measured against. An area’s expected count is its share of this, times the city’s total.",
    )
    model = st.selectbox(
        "Model",
        list(MODELS),
        list(MODELS).index(opening.model),
        format_func=lambda key: MODELS[key].name,
        key=_key(city, "model"),
        help="\n\n".join(f"**{declaration.name}.** {declaration.use_when}" for declaration in MODELS.values()),
    )
    families = {"auto": "Automatic", **{key: name[0].upper() + name[1:] for key, name in FAMILIES.items()}}
    family = st.selectbox(
        "Count distribution",
        list(families),
        list(families).index(opening.family),
        format_func=families.__getitem__,
        key=_key(city, "family"),
        help="Automatic is Poisson when each area has an effect of its own, and negative binomial otherwise.",
    )
    return replace(
        question,
        covariates=None if tuple(covariates) == default_covariates(city) else tuple(covariates),
        exposure=None if exposure == usual_exposure else exposure,
        model=model,
        family=family,
    )
