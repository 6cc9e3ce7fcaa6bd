"""A session's record, in a format that is chosen by name."""

import json

from ..exports import markdown
from ..negotiation.session import Finding, Session
from ..views import View


def export(view: View, format: str) -> str:
    """`format` is markdown, json or sarif."""
    if format == "markdown":
        return markdown.review(view.session)
    if format == "sarif":
        from ..exports import sarif  # it reads the package's metadata, which is slow to import

        return json.dumps(sarif.log(view.session), indent=2)
    return json.dumps(view.as_json(), indent=2)


def export_finding(session: Session, it: Finding) -> str:
    """As Markdown."""
    return markdown.finding_in_full(session, it)
