"""Work that is kept between reruns and shared by all visitors. Nothing returned from here may be changed."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from spatialcrime.analyses import commuting
from spatialcrime.cities import catalog
from spatialcrime.cities.city import City
from spatialcrime.neighbors.commuting import commuting_ties as find_ties
from spatialcrime.present.answer import Request

KEPT_OUTCOMES = 200
BY_IDENTITY: dict[str | type, Callable[[Any], Any]] = {City: lambda city: city.fingerprint}

# Not Streamlit's cache: background jobs fill this one, and pages ask what it holds without computing anything.
_outcomes: OrderedDict[tuple[str, Request], Any] = OrderedDict()
_fingerprints: dict[str, str] = {}
_lock = threading.Lock()


def recall(city: City, request: Request) -> Any:
    with _lock:
        if (key := (city.fingerprint, request)) in _outcomes:
            _outcomes.move_to_end(key)
        return _outcomes.get(key)


def remember(city: City, request: Request, outcome: Any) -> Any:
    with _lock:
        outcome = _outcomes.setdefault((city.fingerprint, request), outcome)
        if len(_outcomes) > KEPT_OUTCOMES:
            _outcomes.popitem(last=False)
        return outcome


def city(name: str) -> City:
    with st.spinner("Opening the city"):
        return _city(name, catalog.revision(name))


@st.cache_resource(max_entries=8, show_spinner=False)
def _city(name: str, revision: int) -> City:
    loaded = catalog.load_city(name)
    with _lock:
        earlier, _fingerprints[name] = _fingerprints.get(name), loaded.fingerprint
        for key in [key for key in _outcomes if key[0] == earlier != loaded.fingerprint]:
            del _outcomes[key]
    return loaded


@st.cache_resource(max_entries=16, show_spinner=False, hash_funcs=BY_IDENTITY)
def commuting_ties(city: City, segment: str = "") -> pd.DataFrame | None:
    return None if city.commuting is None else find_ties(city, segment)


@st.cache_resource(max_entries=8, show_spinner=False, hash_funcs=BY_IDENTITY)
def retained_by_placebo(city: City) -> float:
    return commuting.retained_by_placebo(city)
