"""The wire formats of four model APIs: what a request holds, and the events of a reply."""

import json
import uuid
from dataclasses import dataclass


@dataclass
class Tokens:
    """Of one reply. `fresh` leaves out the input that was read from the cache or written to it."""

    fresh: int
    output: int
    read: int
    written: int = 0


@dataclass
class Reply:
    tokens: Tokens
    text: str = ""
    tool: str = ""
    arguments: dict | None = None


def conversation(body):
    return body.get("messages") or body.get("input") or body["contents"]


def user_texts(body):
    contents = [item.get("content") or item.get("parts") for item in conversation(body) if item.get("role") == "user"]
    blocks = [block for each in contents for block in ([{"text": each}] if isinstance(each, str) else each or ())]
    return [block["text"] for block in blocks if "text" in block]


def stream(path, body, reply):
    """The content type and the text of the response."""
    if "/messages" in path or "/responses" in path:
        events = _anthropic(reply, body["model"]) if "/messages" in path else _responses(reply)
        lines = [f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}" for kind, data in events]
    elif ":generateContent" in path:
        return "application/json", json.dumps(_gemini(reply))
    elif ":streamGenerateContent" in path:
        lines = [f"data: {json.dumps(_gemini(reply))}"]
    elif body.get("stream"):
        lines = [*(f"data: {json.dumps(chunk)}" for chunk in _chat_chunks(reply, body["model"])), "data: [DONE]"]
    else:
        return "application/json", json.dumps(_chat(reply, body["model"]))
    return "text/event-stream", "".join(f"{line}\n\n" for line in lines)


def error(path, status, message, code=None):
    if "enerateContent" in path:
        kind = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}[status]
        return {"error": {"code": status, "message": message, "status": kind}}
    kind = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
    return {"type": "error", "error": {"type": kind.get(status, "overloaded_error"), "message": message, "code": code}}


def _anthropic(reply, model):
    name, tokens = uuid.uuid4().hex, reply.tokens
    usage = {
        "input_tokens": tokens.fresh,
        "output_tokens": tokens.output,
        "cache_read_input_tokens": tokens.read,
        "cache_creation_input_tokens": tokens.written,
    }
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text or "Running it."})]
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{name}", "name": reply.tool, "input": {}}
        blocks.append((block, {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}))
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield "message_start", {"message": {**message, "usage": {**usage, "output_tokens": 1}}}
    for index, (block, delta) in enumerate(blocks):
        yield "content_block_start", {"index": index, "content_block": block}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if reply.tool else "end_turn"}, "usage": usage}
    yield "message_stop", {}


def _responses(reply):
    name, tokens = uuid.uuid4().hex, reply.tokens
    usage = {
        "input_tokens": tokens.fresh + tokens.read,
        "input_tokens_details": {"cached_tokens": tokens.read},
        "output_tokens": tokens.output,
        "total_tokens": tokens.fresh + tokens.read + tokens.output,
    }
    if reply.tool:
        arguments = json.dumps(reply.arguments)
        item = {"type": "function_call", "call_id": f"call_{name}", "name": reply.tool, "arguments": arguments}
    else:
        content = [{"type": "output_text", "text": reply.text}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{name}", "content": content}
    yield "response.created", {"response": {"id": f"resp_{name}"}}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {"id": f"resp_{name}", "usage": usage}}


def _chat(reply, model):
    name, tokens = uuid.uuid4().hex, reply.tokens
    message = {"role": "assistant", "content": reply.text or None}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        message["tool_calls"] = [{"index": 0, "id": f"call_{name}", "type": "function", "function": function}]
    usage = {
        "prompt_tokens": tokens.fresh + tokens.read,
        "prompt_tokens_details": {"cached_tokens": tokens.read},
        "completion_tokens": tokens.output,
        "total_tokens": tokens.fresh + tokens.read + tokens.output,
    }
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if reply.tool else "stop"}
    return {"id": name, "object": "chat.completion", "created": 1, "model": model, "choices": [choice], "usage": usage}


def _chat_chunks(reply, model):
    whole = {**_chat(reply, model), "object": "chat.completion.chunk"}
    usage, (choice,) = whole.pop("usage"), whole.pop("choices")
    yield {**whole, "choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]}
    yield {**whole, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield {**whole, "choices": [], "usage": usage}


def _gemini(reply):
    tokens = reply.tokens
    part = {"functionCall": {"name": reply.tool, "args": reply.arguments}} if reply.tool else {"text": reply.text}
    usage = {
        "promptTokenCount": tokens.fresh + tokens.read,
        "cachedContentTokenCount": tokens.read,
        "candidatesTokenCount": tokens.output,
        "totalTokenCount": tokens.fresh + tokens.read + tokens.output,
    }
    candidate = {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": usage}
