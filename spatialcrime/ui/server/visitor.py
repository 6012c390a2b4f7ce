"""Who is looking at the page."""

import getpass

import streamlit as st

from spatialcrime.sharing import sharing

BROWSER_COOKIE = "spatialcrime_browser"


def name() -> str:
    """The email address that they signed in with. On an analyst's own computer, the account that runs the server."""
    return str(st.user.get("email") or getpass.getuser())


def identity() -> str:
    """Lasts through a reload, and differs between browsers even where nobody signs in."""
    return f"{name()} {st.context.cookies.get(BROWSER_COOKIE)}"


def require_sign_in() -> None:
    """The gate has admitted their browser. This covers a session that Streamlit has no name for all the same."""
    if (shared := sharing()) and not shared.admits(st.user):
        st.button("Sign in", on_click=st.login, type="primary")
        st.stop()


def sign_out_button() -> None:
    if st.user.get("is_logged_in"):
        with st.sidebar.container(horizontal=True, vertical_alignment="center", key="account"):
            st.text(name(), width="stretch")
            st.button("Sign out", on_click=st.logout, type="tertiary", icon=":material/logout:")
