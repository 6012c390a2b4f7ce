"""Work that is kept between reruns and shared by all visitors. Nothing returned from here may be changed."""

import gc
import sys
import threading
from collections import defaultdict
from collections.abc import Hashable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from cachetools import Cache, LRUCache

from spatialcrime.city import catalog
from spatialcrime.city.city import City

OUTCOME_BYTES, CITY_BYTES = 2**28, 2**30
# An outcome gains its tables and charts after it is stored.
VIEW_BYTES = 250_000


def bytes_held(value: object) -> int:
    """The rough size of a value and all that it refers to. Code and other cities are there anyway."""
    seen, todo, total = {id(value)}, [value], 0
    while todo:
        item = todo.pop()
        total += item.nbytes if isinstance(item, np.ndarray) else 0 if _is_table(item) else sys.getsizeof(item)
        for part in gc.get_referents(item):
            if id(part) not in seen and not isinstance(part, City | type | ModuleType | FunctionType):
                seen.add(id(part))
                todo.append(part)
    return total


def _is_table(item: object) -> bool:
    """These report the size of their arrays, which are counted by themselves."""
    return isinstance(item, pd.DataFrame | pd.Series | pd.Index | pd.Categorical)


def _by_size(most: int, extra: int = 0) -> LRUCache[Any, Any]:
    """A value over the limit is kept alone, rather than worked out again in every run."""
    return LRUCache(most, lambda value: min(bytes_held(value) + extra, most))


# Not Streamlit's cache: background jobs fill these, and pages ask what they hold without computing anything.
_outcomes, _cities = _by_size(OUTCOME_BYTES, VIEW_BYTES), _by_size(CITY_BYTES)
_lock = threading.Lock()
_opening: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def recall(city: City, request: Hashable) -> Any:
    with _lock:
        return _outcomes.get((city.fingerprint, request))


def remember(city: City, request: Hashable, outcome: Any) -> Any:
    with _lock:
        return _outcomes.setdefault((city.fingerprint, request), outcome)


def forget(city: City, request: Hashable) -> None:
    with _lock:
        _outcomes.pop((city.fingerprint, request), None)


def city(name: str) -> City:
    with st.spinner("Opening the city"):
        return open_city(name)


def open_city(name: str) -> City:
    key = name, catalog.revision(name)
    with _opening[name]:
        with _lock:
            found = _cities.get(key)
        return found or _keep(key, catalog.load_city(name))


def _keep(key: tuple[str, int], loaded: City) -> City:
    """An outcome holds on to its city, so it goes when the city does."""
    with _lock:
        for earlier in [other for other in _cities if other[0] == key[0]]:
            del _cities[earlier]
        _cities[key] = loaded
        # Looking through the base class does not count as a use.
        kept = {Cache.__getitem__(_cities, other).fingerprint for other in _cities}
        for orphan in [other for other in _outcomes if other[0] not in kept]:
            del _outcomes[orphan]
    return loaded
