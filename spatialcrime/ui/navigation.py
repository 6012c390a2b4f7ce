"""The pages, in the order of the menu."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

GROUPS = {
    "Where": {
        "risk_map": ("Risk map", "map"),
        "spots": ("Hot and cold spots", "trending_up"),
        "outlook": ("Outlook", "my_location"),
    },
    "This week": {
        "districts": ("Districts", "local_police"),
        "initiatives": ("Initiatives", "flag"),
        "briefing": ("Briefing", "co_present"),
    },
    "Why": {
        "commuting": ("Commuting", "commute"),
        "risk_factors": ("Risk factors", "insights"),
        "compare_models": ("Compare models", "leaderboard"),
        "mobility": ("Mobility", "directions_bike"),
    },
    "": {"cities": ("Cities", "location_city")},
}
_PAGES = {name: page for pages in GROUPS.values() for name, page in pages.items()}


def link(name: str) -> None:
    title, icon = _PAGES[name]
    st.page_link(f"pages/{name}.py", label=f"Go to {title}", icon=f":material/{icon}:")


def chosen_page() -> StreamlitPage:
    pages = {
        group: [
            st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:", default=name == "risk_map")
            for name, (title, icon) in own.items()
        ]
        for group, own in GROUPS.items()
    }
    return st.navigation(pages, position="top")
