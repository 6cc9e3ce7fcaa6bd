from ..core import api


def run(view: api.View | None) -> str | None:
    raise NotImplementedError
