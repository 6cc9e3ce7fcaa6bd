"""The store of the world that this process lives in, for helpers that are not given the world."""

from functools import lru_cache

from review_negotiator.core.base import paths
from review_negotiator.core.store.database import Store


def current_store():
    return _store_in(paths.home())


@lru_cache(maxsize=1)
def _store_in(folder):
    return Store(folder)
