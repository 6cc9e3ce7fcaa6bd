"""A scripted model on loopback. It speaks the Responses API to Codex, the Messages API to Claude Code, and Gemini's.

Each request takes the next step of its script. A step is made by a function below, or is itself a function
from the request to a step.
"""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

_ids = count(1)


@dataclass
class Step:
    text: str | None = None
    structured: dict | None = None
    thought: str | None = None
    call: tuple[str, dict] | None = None
    namespace: str | None = None
    status: int = 200
    error: dict = field(default_factory=dict)
    cut: bool = False
    phase: str | None = None  # Codex's kind of message: commentary or final_answer
    code: str | None = None  # JavaScript, in which Codex's default model calls its tools
    stop_reason: str | None = None  # why Claude's or Gemini's model stopped, if it did not finish
    headers: dict = field(default_factory=dict)
    input_tokens: int | None = None  # what the server reports, if not an honest count
    then: "Step | None" = None  # more of the same reply


def together(first, *rest):
    """Several steps in one reply."""
    if not rest:
        return first
    return lambda request: replace(_resolved(first, request), then=_resolved(together(*rest), request))


def _resolved(step, request):
    while callable(step):
        step = step(request)
    return step


def says(text, thought=None):
    return Step(text=text, thought=thought)


def returns(structured, thought=None):
    """A structured answer, in the way that each agent expects one."""
    return Step(structured=structured, thought=thought)


def answers(verdict, summary="My position.", findings=(), rulings=None, thought=None):
    ruled = [
        {"finding": id, "ruling": ruling, "reason": f"{id} is {ruling}."} for id, ruling in (rulings or {}).items()
    ]
    return returns({"verdict": verdict, "summary": summary, "rulings": ruled, "findings": list(findings)}, thought)


def finding(title="Division by zero", severity="major", file="calc.py", line=2, quote="return a / b", **more):
    fields = {"severity": severity, "title": title, "body": "It fails when b is 0.", "suggestion": None}
    return fields | {"file": file, "line": line, "quote": quote, "replacement": None} | more


def calls(tool, arguments, namespace=None, thought=None):
    return Step(call=(tool, arguments), namespace=namespace, thought=thought)


def shell(command, thought=None):
    """A command for Codex, called as the request's model would: as a plain tool, or through code mode."""
    arguments = {"cmd": command, "login": False}
    in_code_mode = Step(code=f"text(await tools.exec_command({json.dumps(arguments)}))", thought=thought)
    return lambda request: (
        calls("exec_command", arguments, thought=thought) if request.body.get("tools") else in_code_mode
    )


def fails(status, **error):
    return Step(status=status, error=error)


class Gate:
    """A step that holds the agent's request until the test releases it."""

    def __init__(self, then=None):
        self.then, self.reached, self.released = then or says(""), threading.Event(), threading.Event()

    def __call__(self, request):
        self.reached.set()
        self.released.wait(240)
        return self.then

    def wait(self):
        assert self.reached.wait(90), "the agent never called the model"

    def release(self):
        self.released.set()


@dataclass
class Received:
    body: dict
    headers: dict
    path: str

    @property
    def text(self):
        """Every string in the request, joined."""
        return "\n".join(_strings(self.body))

    @property
    def tokens(self):
        """A plausible count of its input tokens."""
        return len(self.text) // 4


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def strict_mode_faults(schema, at="schema"):
    """Why OpenAI's strict mode would reject a schema."""
    if at == "schema" and schema.get("type") != "object":
        yield "the root must be an object"
    for keyword in {"allOf", "oneOf", "not", "if", "dependentRequired", "dependentSchemas", "default"} & set(schema):
        yield f"{at}: {keyword} is not permitted"
    if "$ref" in schema and len(schema) > 1:
        yield f"{at}: $ref can't have siblings"
    if schema.get("type") == "object":
        if schema.get("additionalProperties") is not False:
            yield f"{at}: additionalProperties must be false"
        if set(schema.get("required", [])) != set(schema.get("properties", {})):
            yield f"{at}: every property must be required"
    children = [*schema.get("properties", {}).items(), *schema.get("$defs", {}).items()]
    children += [*enumerate(schema.get("anyOf", [])), *([("items", schema["items"])] if "items" in schema else [])]
    for name, child in children:
        yield from strict_mode_faults(child, f"{at}.{name}")


def _responses_items(step):
    items = []
    if step.thought:
        summary = [{"type": "summary_text", "text": step.thought}]
        items.append({"type": "reasoning", "id": f"rs{next(_ids)}", "summary": summary})
    if step.call:
        call = {"call_id": f"c{next(_ids)}", "name": step.call[0], "arguments": json.dumps(step.call[1])}
        items.append({"type": "function_call", **call} | ({"namespace": step.namespace} if step.namespace else {}))
    if step.code:
        items.append({"type": "custom_tool_call", "call_id": f"c{next(_ids)}", "name": "exec", "input": step.code})
    if text := json.dumps(step.structured) if step.structured is not None else step.text:
        message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        items.append(message | ({"phase": step.phase} if step.phase else {}))
    return items + (_responses_items(step.then) if step.then else [])


def _input_tokens(step, request):
    """All of them, and those of them that were cached."""
    tokens = request.tokens if step.input_tokens is None else step.input_tokens
    return tokens, min(tokens, 200)


def _responses_events(step, request):
    yield from ({"type": "response.output_item.done", "item": item} for item in _responses_items(step))
    tokens, cached = _input_tokens(step, request)
    usage = {"input_tokens": tokens, "output_tokens": 80, "total_tokens": tokens + 80}
    usage |= {"input_tokens_details": {"cached_tokens": cached}, "output_tokens_details": {"reasoning_tokens": 0}}
    if not step.cut:
        yield {"type": "response.completed", "response": {"id": "r", "usage": usage}}


def _messages_blocks(step):
    call = ("StructuredOutput", step.structured) if step.structured is not None else step.call
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": t}) for t in (step.thought, step.text) if t]
    if call:
        block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": call[0], "input": {}}
        blocks.append((block, {"type": "input_json_delta", "partial_json": json.dumps(call[1])}))
    return blocks + (_messages_blocks(step.then) if step.then else [])


def _messages_events(step, request):
    blocks = _messages_blocks(step)
    call = any(block["type"] == "tool_use" for block, _ in blocks)
    tokens, cached = _input_tokens(step, request)
    usage = {"input_tokens": tokens - cached, "cache_read_input_tokens": cached, "output_tokens": 80}
    message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": request.body["model"]}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if step.cut:
        return
    stop_reason = step.stop_reason or ("tool_use" if call else "end_turn")
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


def _gemini_parts(step):
    parts = [{"text": step.thought, "thought": True}] if step.thought else []
    if text := json.dumps(step.structured) if step.structured is not None else step.text:
        parts += [{"text": text[: len(text) // 2]}, {"text": text[len(text) // 2 :]}]
    if step.call:
        parts.append({"functionCall": {"name": step.call[0], "args": step.call[1]}})
    return parts + (_gemini_parts(step.then) if step.then else [])


def _gemini_events(step, request):
    yield from ({"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in _gemini_parts(step))
    tokens, cached = _input_tokens(step, request)
    usage = {"promptTokenCount": tokens, "cachedContentTokenCount": cached, "totalTokenCount": tokens + 80}
    usage |= {"candidatesTokenCount": 50, "thoughtsTokenCount": 30}
    if not step.cut:
        yield {"candidates": [{"finishReason": step.stop_reason or "STOP"}], "usageMetadata": usage}


_APIS = {"/v1/responses": _responses_events, "/v1/messages": _messages_events, ":streamGenerateContent": _gemini_events}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.split("?")[0]
        events = next((events for ending, events in _APIS.items() if path.endswith(ending)), None)
        request = Received(body, {name.lower(): value for name, value in self.headers.items()}, path)
        step = self.server.take(request) if events else fails(404)
        with suppress(ConnectionError):
            self.send_response(step.status)
            self.send_header("Content-Type", "text/event-stream" if step.status == 200 else "application/json")
            for name, value in step.headers.items():
                self.send_header(name, value)
            self.end_headers()
            if step.status != 200:
                self.wfile.write(json.dumps({"type": "error", "error": step.error}).encode())
                return
            for event in events(step, request):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True
    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.otherwise = fails(400, type="invalid_request_error", message="The script has run out.")
        self._steps = deque()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def input_tokens(self):
        return sum(request.tokens for request in self.requests)

    def script(self, *steps):
        self._steps.extend(steps)

    def take(self, request):
        self.requests.append(request)
        schema = ((request.body.get("text") or {}).get("format") or {}).get("schema")
        if schema and (faults := list(strict_mode_faults(schema))):
            return fails(400, code="invalid_json_schema", message="; ".join(faults))
        return _resolved(self._steps.popleft() if self._steps else self.otherwise, request)

    def stop(self):
        self.shutdown()
        self.server_close()
