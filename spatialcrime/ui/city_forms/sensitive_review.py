"""What a draft takes as sensitive and why, for the analyst to change before it is stored."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from spatialcrime.city.choices import type_label
from spatialcrime.city.city import City
from spatialcrime.importing.incidents.adding import Draft
from spatialcrime.ui.widgets import text
from spatialcrime.views.city import sensitive


def show(draft: Draft, key: str, answers: Mapping[str, Any], answer: Callable[..., None]) -> None:
    """`answer` takes options to read the files again with."""
    city, state = draft.city, st.session_state
    cleared = {name.casefold() for name in city.mapping.get("not_sensitive", [])}
    reasons = [reason for reason, _ in draft.reasons.most_common()]
    standing = [r for r in reasons if cleared.isdisjoint({r.casefold(), r.rpartition(": ")[0].casefold()})]

    def read_again() -> None:
        types, kept = state[f"types-{key}"], state.get(f"reasons-{key}", [])
        dropped = [*answers.get("not_sensitive", []), *city.sensitive_types, *standing]
        answer(sensitive=types, not_sensitive=[name for name in dict.fromkeys(dropped) if name not in (*types, *kept)])

    st.subheader("Sensitive records", anchor=False)
    table_column, form_column = st.columns([62, 38], gap="large")
    with table_column:
        listing(city)
    with form_column:
        choose_types(city, f"types-{key}", read_again)
        if reasons:
            st.multiselect(
                "Words and flags in other columns that make a record sensitive",
                reasons,
                standing,
                lambda reason: f"{reason} ({draft.reasons[reason]:,})",
                f"reasons-{key}",
                "Each is a column, the word found in it, and how many rows have it. Remove one that is mistaken.",
                read_again,
                placeholder="None",
                wrap=True,
            )


def listing(city: City) -> None:
    if (found := sensitive.table(city)).empty:
        text.paragraph(sensitive.NONE)
    else:
        text.table(found)
    text.paragraph(sensitive.RULE, "detail")


def choose_types(city: City, key: str, on_change: Callable[[], None] | None = None) -> list[str]:
    return st.multiselect(
        "Types whose records are all sensitive",
        list(city.crime_types),
        city.sensitive_types,
        lambda name: type_label(name, city.crime_types[name]),
        key,
        "Their coordinates are deleted, and come back only if the files are imported again.",
        on_change,
        placeholder="None",
        wrap=True,
    )
