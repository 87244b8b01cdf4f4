"""One answer as a stream of server-sent events, in each vendor's format."""

from __future__ import annotations

import json
import uuid

from .request import Request
from .script import Failure, Say, Tool


def _data(payload: dict) -> str:
    return f"data: {json.dumps(payload)}\n\n"


def _event(kind: str, **fields: object) -> str:
    return f"event: {kind}\n" + _data({"type": kind, **fields})


def error(failure: Failure) -> str:
    """A body that every vendor's client can read."""
    kind = "rate_limit_error" if failure.status == 429 else "invalid_request_error"
    fields = {"type": kind, "code": failure.status, "message": failure.message}
    return json.dumps({"type": "error", "error": fields})


def anthropic(answer: Say | Tool, request: Request) -> str:
    if isinstance(answer, Say):
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": answer.text}
        reason = "end_turn"
    else:
        block = {"type": "tool_use", "id": answer.id, "name": answer.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.args)}
        reason = "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": "msg_" + uuid.uuid4().hex,
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model"),
        "content": [],
        "usage": usage,
    }
    return (
        _event("message_start", message=message)
        + _event("content_block_start", index=0, content_block=block)
        + _event("content_block_delta", index=0, delta=delta)
        + _event("content_block_stop", index=0)
        + _event("message_delta", delta={"stop_reason": reason}, usage=usage)
        + _event("message_stop")
    )


def openai_chat(answer: Say | Tool, request: Request) -> str:
    if isinstance(answer, Say):
        delta, reason = {"content": answer.text}, "stop"
    else:
        function = {"name": answer.name, "arguments": json.dumps(answer.args)}
        calls = [{"index": 0, "id": answer.id, "type": "function", "function": function}]
        delta, reason = {"tool_calls": calls}, "tool_calls"
    chunk = {
        "id": "chatcmpl-" + uuid.uuid4().hex,
        "object": "chat.completion.chunk",
        "created": 0,
        "model": request.body.get("model"),
    }
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    first = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}
    last = {"index": 0, "delta": {}, "finish_reason": reason}
    return (
        _data({**chunk, "choices": [first]})
        + _data({**chunk, "choices": [last], "usage": usage})
        + "data: [DONE]\n\n"
    )


def openai_responses(answer: Say | Tool, request: Request) -> str:
    if isinstance(answer, Say):
        content = [{"type": "output_text", "text": answer.text}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        item = {"call_id": answer.id, "name": answer.name}
        if answer.namespace:
            item["namespace"] = answer.namespace
        if isinstance(answer.args, str):
            item.update(type="custom_tool_call", input=answer.args)
        else:
            item.update(type="function_call", arguments=json.dumps(answer.args))
    response = {"id": "resp_" + uuid.uuid4().hex}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return (
        _event("response.created", response=response)
        + _event("response.output_item.done", item=item)
        + _event("response.completed", response={**response, "usage": usage})
    )


def gemini(answer: Say | Tool, request: Request) -> str:
    if isinstance(answer, Say):
        part = {"text": answer.text}
    else:
        part = {"functionCall": {"id": answer.id, "name": answer.name, "args": answer.args}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return _data({"candidates": [candidate], "usageMetadata": usage})


BY_PATH_ENDING = {
    "/messages": anthropic,
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    ":streamGenerateContent": gemini,
}
