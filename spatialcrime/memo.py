"""Remembering work on a large object for no longer than the object lives."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any
from weakref import WeakKeyDictionary, ref

MOST_KEPT = 16


def remembered[Function: Callable[..., Any]](function: Function, most: int = MOST_KEPT) -> Function:
    """Kept with the first argument, which the result must not hold. `lru_cache` would keep replaced cities alive."""
    caches: WeakKeyDictionary[Any, Callable[..., Any]] = WeakKeyDictionary()

    @wraps(function)
    def recall(owner: Any, *arguments: Any) -> Any:
        if owner not in caches:
            weak = ref(owner)
            caches[owner] = lru_cache(most)(lambda *rest: function(weak(), *rest))
        return caches[owner](*arguments)

    return recall  # type: ignore[return-value]


def lately_remembered[Function: Callable[..., Any]](function: Function) -> Function:
    """For results that are too large to keep many of."""
    return remembered(function, 2)
