"""Controls that belong to one city, since its choices are its own."""

from collections.abc import Mapping

import streamlit as st

from spatialcrime.city.city import City


def control_key(city: City, control: str) -> str:
    return f"{control}-{city.fingerprint}"


def choose[Option](
    city: City, label: str, options: Mapping[Option, str], first: Option, tip: str | None = None, variant: str = ""
) -> Option:
    """A drop-down list that opens on `first`, if that is among the options. Each variant has its own memory."""
    keys = list(options)
    return st.selectbox(
        label,
        keys,
        keys.index(first) if first in options else 0,
        format_func=options.__getitem__,
        key=control_key(city, label + variant),
        help=tip,
        persist_state="session",
    )
