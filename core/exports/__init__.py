"""A session's record, in forms that other tools read."""

import json

from ..views import View
from . import markdown, sarif


def export(view: View, format: str) -> str:
    """`format` is markdown, json or sarif."""
    if format == "markdown":
        return markdown.review(view.session)
    return json.dumps(sarif.log(view.session) if format == "sarif" else view.as_json(), indent=2)
