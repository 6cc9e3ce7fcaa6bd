"""The one error that front ends show."""


class Refusal(Exception):
    """An expected error. Its code is for programs, and its message names the cause and a next step."""

    def __init__(self, code: str, message: str, status: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status

    def __str__(self) -> str:
        return self.message

    def as_json(self) -> dict[str, str | None]:
        return {"error": self.code, "message": self.message, "currentStatus": self.status}


def out_of_memory() -> Refusal:
    return Refusal(
        "too_large",
        "There is not enough memory for this. Close other programs, or review less with --exclude or a nearer --base.",
    )
