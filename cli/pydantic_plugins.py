"""Keeping pydantic from looking for plugins, which reads every package's metadata at each start."""

import os
import sys
from types import ModuleType

_LOADER = "pydantic.plugin._loader"


class _NoPlugins(ModuleType):
    """Pydantic's own loader imports `importlib.metadata` even when plugins are disabled: 3% of the first paint."""

    def get_plugins(self) -> tuple[()]:
        return ()

    def __getattr__(self, name: str) -> object:
        """The loader is private. If a later pydantic wants more of it, it gets the real one."""
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(_LOADER) is self:
            del sys.modules[_LOADER]
        import pydantic.plugin._loader as loader

        return getattr(loader, name)


def disable() -> None:
    """Call it before the first model is used. Someone who has set the variable keeps their choice."""
    if os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__") == "__all__":
        sys.modules.setdefault(_LOADER, _NoPlugins(_LOADER))
