"""What agents are told. The guidance is in the Markdown files; the modules add one turn's facts."""

from importlib.resources import files


def guidance(*names: str) -> str:
    return "\n".join(files(__package__).joinpath(f"{name}.md").read_text("utf-8") for name in names)
