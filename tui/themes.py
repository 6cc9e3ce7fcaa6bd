"""Our two themes. Any of Textual's can be chosen too."""

from textual.theme import Theme


def _theme(name: str, dark: bool, **colours: str) -> Theme:
    # Textual pales its text colours for contrast. These have enough as they are.
    variables = {f"text-{role}": colours[role] for role in ("primary", "secondary", "success", "error", "warning")}
    return Theme(name, dark=dark, variables=variables, accent=colours["primary"], **colours)  # type: ignore[arg-type]


DARK = _theme(
    "negotiator-dark",
    True,
    primary="#6cb6ff",
    secondary="#d2a8ff",
    success="#6bd587",
    error="#ff8078",
    warning="#e8bb5a",
    foreground="#dbe2ea",
    background="#10141b",
    surface="#181e27",
    panel="#222a36",
)
LIGHT = _theme(
    "negotiator-light",
    False,
    primary="#0a5cc2",
    secondary="#7a3fd1",
    success="#17753a",
    error="#c4202c",
    warning="#8f5c00",
    foreground="#1f2630",
    background="#fdfdfe",
    surface="#f1f4f8",
    panel="#e1e7ef",
)
