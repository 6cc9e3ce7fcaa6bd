"""What Gemini's model replied, by Gemini's own recording of it.

ACP can't give the answer: it reports `end_turn` for a reply that was cut off or ran out of tokens, and says nothing of
a call to a tool that does not exist.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from ..tables import Table, table


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls_tools: bool = False
    finish_reason: str | None = None  # None if its stream was cut
    input_tokens: int = 0  # of the request that it answers, cached ones included


def read(recording: Path) -> list[Reply]:
    """Those of the conversation, which are streamed. Gemini's side questions, such as which model to use, are not."""
    lines = recording.read_bytes().splitlines() if recording.exists() else []
    try:
        calls = [json.loads(line) for line in lines]
    except ValueError:  # a full disk cut it short, so its last whole reply is not the model's last
        return []
    return [_reply(call["response"]) for call in calls if call["method"] == "generateContentStream"]


def _reply(chunks: list[Table]) -> Reply:
    candidates = [chunk["candidates"][0] for chunk in chunks if chunk.get("candidates")]
    parts = [part for candidate in candidates for part in table(candidate, "content").get("parts") or []]
    reasons = [candidate["finishReason"] for candidate in candidates if candidate.get("finishReason")]
    return Reply(
        text="".join(part.get("text") or "" for part in parts if not part.get("thought")),
        calls_tools=any(part.get("functionCall") for part in parts),
        finish_reason=reasons[-1] if reasons else None,
        input_tokens=max((table(chunk, "usageMetadata").get("promptTokenCount") or 0 for chunk in chunks), default=0),
    )
