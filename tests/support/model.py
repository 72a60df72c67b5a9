"""A scripted stand-in for the Anthropic and OpenAI APIs, on loopback. No model is involved.

A script is a function from a `Request` to a step: `Say`, `Tool`, `Fail` or `Cut`.
"""

import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    text: str
    stop_reason: str = "end_turn"  # Only Anthropic's API is given it.


@dataclass
class Tool:
    name: str
    input: dict


@dataclass
class Fail:
    status: int
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


class Cut:
    """The stream starts, and ends before the answer."""


def bash(command, **more):
    return Tool("Bash", {"command": command, **more})


def write(path, content):
    return Tool("Write", {"file_path": str(path), "content": content})


def shell(command):
    return Tool("exec_command", {"cmd": command})


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


@dataclass
class Request:
    body: dict
    headers: dict = field(default_factory=dict)

    @property
    def turns(self):
        return self.body.get("messages") or self.body.get("input") or []

    @property
    def text(self):
        return "\n".join(_strings(self.turns))

    @property
    def text_without_ids(self):
        """All that the model reads, in order: what a provider's cache sees."""
        turns = [{k: v for k, v in turn.items() if k != "id"} for turn in self.turns]
        return "\n".join(_strings([self.body.get("instructions"), self.body.get("tools"), turns]))

    @property
    def prompt(self):
        """What Codex was given on stdin."""
        return [turn for turn in self.turns if turn.get("role") == "user"][-1]["content"][0]["text"]

    @property
    def news(self):
        """What the model was told since it last spoke."""
        spoke = [
            index
            for index, turn in enumerate(self.turns)
            if turn.get("role") == "assistant" or turn.get("type") == "function_call"
        ]
        return "\n".join(_strings(self.turns[spoke[-1] + 1 if spoke else 0 :]))


def steps(*script, then=None):
    """A script that takes these steps in order. A step may itself be a script."""
    remaining = list(script)

    def take(request):
        step = remaining.pop(0) if remaining else then or Say("Nothing more to do.")
        return step(request) if callable(step) else step

    return take


def _anthropic_events(step):
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": {"input_tokens": 100, "output_tokens": 0},
    }
    yield {"type": "message_start", "message": message}
    if isinstance(step, Cut):
        return
    if isinstance(step, Say):
        block, reason = {"type": "text", "text": ""}, step.stop_reason
        delta = {"type": "text_delta", "text": step.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step.name}
        block["input"], reason = {}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 9}}
    yield {"type": "message_stop"}


def _openai_events(step):
    name = uuid.uuid4().hex
    yield {"type": "response.created", "response": {"id": name}}
    if isinstance(step, Cut):
        return
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{name}", "content": content}
    else:
        item = {"type": "function_call", "call_id": name, "name": step.name}
        item["arguments"] = json.dumps(step.input)
    yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 100, "output_tokens": 9, "total_tokens": 109}
    yield {"type": "response.completed", "response": {"id": name, "usage": usage}}


def _chat_events(step):
    """OpenAI's older API, which is the one that servers of local models speak."""
    chunk = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "model": "scripted"}
    yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant"}}]}
    if isinstance(step, Cut):
        return
    if isinstance(step, Say):
        delta, reason = {"content": step.text}, "stop"
    else:
        function = {"name": step.name, "arguments": json.dumps(step.input)}
        call = {"index": 0, "id": f"call_{chunk['id']}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    usage = {"prompt_tokens": 100, "completion_tokens": 9, "total_tokens": 109}
    usage["prompt_tokens_details"] = {"cached_tokens": 40}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, kind, text, headers=()):
        data = text.encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)
        except OSError:
            pass  # The test ended the client.

    def do_GET(self):
        self.server.fetched.append(self.path)
        page = self.server.pages.get(self.path)
        self.reply(200 if page else 404, "application/json", json.dumps(page or {}))

    def do_POST(self):
        model, route = self.server, self.path.split("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if route == "/v1/chat/completions":
            return self.chat(Request(json.loads(body), dict(self.headers)))
        if route == "/command":
            return self.command_reviewer(body.decode())
        if route not in ("/v1/messages", "/v1/responses"):
            return self.do_GET()
        request = Request(json.loads(body), dict(self.headers))
        if route == "/v1/responses":
            model.codex_requests.append(request)
            step, events = model.codex(request), _openai_events
        elif request.body.get("tools"):
            model.claude_requests.append(request)
            step, events = model.claude(request), _anthropic_events
        else:
            step, events = model.side(request), _anthropic_events
        if isinstance(step, Fail):
            return self.fail(step)
        lines = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(step))
        return self.reply(200, "text/event-stream", "".join(lines))

    def command_reviewer(self, prompt):
        step = self.server.review(prompt)
        if isinstance(step, Fail):
            return self.fail(step)
        return self.reply(200, "text/plain", step.text)

    def fail(self, step):
        body = json.dumps({"error": step.error})
        self.reply(step.status, "application/json", body, step.headers.items())

    def chat(self, request):
        self.server.chat_requests.append(request)
        step = self.server.chat(request)
        if isinstance(step, Fail):
            return self.fail(step)
        lines = [f"data: {json.dumps(event)}\n\n" for event in _chat_events(step)]
        if not isinstance(step, Cut):
            lines.append("data: [DONE]\n\n")
        return self.reply(200, "text/event-stream", "".join(lines))


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.claude = self.codex = self.side = steps()
        self.claude_requests, self.codex_requests = [], []
        self.chat, self.chat_requests = steps(), []
        self.pages, self.fetched = {}, []  # What a GET of each path gives, and the paths asked for.
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def review(self, prompt):
        """A prompt in and a step out, from the same script as Codex's."""
        request = Request({"input": [{"role": "user", "content": [{"text": prompt}]}]})
        self.codex_requests.append(request)
        return self.codex(request)

    def close(self):
        self.shutdown()
        self.server_close()
