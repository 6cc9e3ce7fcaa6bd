"""Where the `negotiator` program begins: what must be done before the slow imports."""

import gc
import os
import sys
from importlib import import_module
from types import ModuleType

from ..core import api

_START_A_TURN = ("review", "consult", "reply")
_ONLY_LOOKING = {"-h", "--help", "--dry-run"}
_GC_THRESHOLD = 500_000  # at the default of 700, collecting takes a tenth of start-up, and finds nothing
_PLUGIN_LOADER = "pydantic.plugin._loader"


class _NoPlugins(ModuleType):
    """Stands in for pydantic's loader of plugins, which imports `importlib.metadata` even when they are disabled."""

    def get_plugins(self) -> tuple[()]:
        return ()

    def __getattr__(self, name: str) -> object:
        """If a later pydantic wants more of it, it gets the real one."""
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


def main() -> None:
    gc.set_threshold(_GC_THRESHOLD)
    disabled_plugins = os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # to find them is slow
    if disabled_plugins == "__all__":
        sys.modules.setdefault(_PLUGIN_LOADER, _NoPlugins(_PLUGIN_LOADER))
    words = sys.argv[1:]
    if words and words[0] in _START_A_TURN and _ONLY_LOOKING.isdisjoint(words):
        api.start_spare_worker()  # it loads while the command does

    from .main import main as run_command

    run_command()
