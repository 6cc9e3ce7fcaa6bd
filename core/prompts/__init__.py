"""What agents are told. The Markdown files hold the fixed guidance, and `build.py` adds the facts of a turn."""

from importlib.resources import files


def guidance(*names: str) -> str:
    """Join the Markdown files with these names."""
    return "\n".join(files(__package__).joinpath(f"{name}.md").read_text("utf-8") for name in names)
