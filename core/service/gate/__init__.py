"""Whether the exact content at hand was accepted, and if it was not, what to do."""

from .judge import Judgement, check, overtaken, stale

__all__ = ["Judgement", "check", "overtaken", "stale"]
