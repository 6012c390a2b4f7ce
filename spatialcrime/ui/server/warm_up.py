"""Loading what the first page needs while the browser is still starting."""

import gc
import threading
from importlib import import_module

# Not streamlit_folium, whose map is served only if it is imported during a page's run.
_MODULES = ("spatialcrime.analyses.risk", "spatialcrime.city.catalog", "folium.plugins")
_loading = threading.Lock()


def start() -> None:
    _loading.acquire()
    threading.Thread(target=_load, daemon=True).start()


def wait() -> None:
    """Two threads that import the same large libraries can each be handed the other's half-loaded module."""
    with _loading:
        return


def _load() -> None:
    # Libraries stay for good, so searching them for garbage would only slow the start and pause later clicks.
    gc.disable()
    try:
        for module in _MODULES:
            import_module(module)
        import_module("spatialcrime.engine.ep.fast").warm_up()
    finally:
        gc.freeze()
        gc.enable()
        _loading.release()
