"""What agents are told. The guidance is in the Markdown files; the modules add one turn's facts."""

import re
from importlib.resources import files


def guidance(*names: str) -> str:
    return "\n".join(files(__package__).joinpath(f"{name}.md").read_text("utf-8") for name in names)


def fenced(text: str) -> str:
    """Someone else's text, in a fence that nothing inside it can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
