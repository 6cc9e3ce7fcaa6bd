"""Reading GitHub's answers. What may reach a command line or a URL is checked here first."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, StringConstraints, ValidationError

from .gh import Api

HOST = r"[A-Za-z0-9][A-Za-z0-9.-]*"
REPOSITORY = r"[A-Za-z0-9_][A-Za-z0-9_.-]*/\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*"

ObjectId = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]
RepositoryName = Annotated[str, StringConstraints(pattern=f"^{REPOSITORY}$")]
BranchName = Annotated[str, StringConstraints(pattern=r"^[^-\x00-\x20\x7f~^:?*\[\\][^\x00-\x20\x7f~^:?*\[\\]*$")]
Url = Annotated[str, StringConstraints(pattern=r"^https?://[A-Za-z0-9][!-~]*$")]

_Shape = TypeVar("_Shape", bound=BaseModel)


class User(BaseModel):
    login: str


def parse(shape: type[_Shape], answer: Any, api: Api) -> _Shape:
    try:
        return shape.model_validate(answer)
    except ValidationError:
        raise api.unreadable() from None
