"""Whether the content at hand was accepted, and if it was not, what to do."""

from .checking import check
from .judgement import Judgement
from .staleness import overtaken, stale

__all__ = ["Judgement", "check", "overtaken", "stale"]
