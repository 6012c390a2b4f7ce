"""Drop-down lists that belong to one city, since its choices are its own."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from spatialcrime.city.city import City
from spatialcrime.ui.address import control_key, linked


def choose[Option](
    city: City, label: str, options: Mapping[Option, str], first: Option, tip: str | None = None, variant: str = ""
) -> Option:
    """For the sidebar. It opens on `first`, if that is among the options. Each variant has its own memory."""
    return _list(label, options, first, help=tip, key=control_key(city, label + variant), persist_state="session")


def choose_linked[Option](
    city: City,
    name: str,
    label: str,
    options: Mapping[Option, str],
    usual: Option,
    tip: str,
    spell: Callable[[Option], str] = str,
    **layout: Any,
) -> Option:
    """For a page. Its value is in the address, under `name`."""
    link = linked(city, name, options, usual, spell)
    return _list(label, options, link.value, help=tip, **link.control, **layout)


def _list[Option](label: str, options: Mapping[Option, str], first: Option, **others: Any) -> Option:
    keys = list(options)
    return st.selectbox(label, keys, keys.index(first) if first in options else 0, options.__getitem__, **others)
