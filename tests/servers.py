"""A made-up model behind a server on 127.0.0.1, in OpenAI's and Anthropic's shapes. A word is a token."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from lm_eval.models.anthropic_llms import AnthropicChat
from lm_eval.models.openai_completions import LocalChatCompletion
from loopback import Handler, serving


def write(script, limit, stops):
    """What a model that means to write `script` gets out, and whether it reached the limit."""
    for stop in stops:
        script = script.partition(stop)[0]
    words = re.findall(r"\s*\S+", script)
    return "".join(words[:limit]), len(words) > limit


@dataclass
class Model:
    """`script` is a text or a function of the request's body. `fault` may give a status and a body in its place."""

    script: Any = "supreme"
    hidden_tokens: int = 0
    fault: Any = lambda body: None
    card: dict | None = None
    bodies: list = field(default_factory=list)
    url: str = ""

    @property
    def limits(self):
        return [limit_of(body) for body in self.bodies]

    def answer(self, path, body):
        self.bodies.append(body)
        if fault := self.fault(body):
            return fault
        script = self.script(body) if callable(self.script) else self.script
        room = limit_of(body) - self.hidden_tokens
        text, at_limit = write(script, max(room, 0), body.get("stop") or body.get("stop_sequences") or [])
        if path.endswith("/messages"):
            if None in body.get("stop_sequences", []):
                return 400, {"type": "error", "error": {"message": "stop_sequences.0: not a string"}}
            blocks = [{"type": "thinking", "thinking": "hm"}] * bool(self.hidden_tokens)
            blocks += [{"type": "text", "text": text}] * bool(text)
            return 200, {"content": blocks, "stop_reason": "max_tokens" if at_limit else "end_turn"}
        ending = {"finish_reason": "length" if at_limit else "stop"}
        if "prompt" in body:
            count = len(body["prompt"]) if isinstance(body["prompt"], list) else 1
            return 200, {"choices": [{"index": index, "text": text} | ending for index in range(count)]}
        usage = {"completion_tokens_details": {"reasoning_tokens": min(self.hidden_tokens, limit_of(body))}}
        return 200, {"choices": [{"index": 0, "message": {"content": text or None}} | ending], "usage": usage}

    def chat(self, shape="openai", **options):
        if shape == "anthropic":
            lm = AnthropicChat(base_url=f"{self.url}/messages", model="any", **options)
            lm.api_key = "none"
            return lm
        return LocalChatCompletion(base_url=f"{self.url}/chat/completions", **{"model": "any", **options})


def limit_of(body):
    return body.get("max_tokens") or body["max_completion_tokens"]


def asks_about(body, number):
    """Whether a chat request is for that made-up document."""
    return f"TEST{number} " in json.dumps(body["messages"])


@contextmanager
def served(model):
    class Api(Handler):
        def do_GET(self):
            listed = self.path == "/v1/models" and model.card
            self.answer(json.dumps({"data": [model.card]}).encode(), 200 if listed else 404)

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, answer = model.answer(self.path, body)
            self.answer(json.dumps(answer).encode(), status)

    with serving(Api) as address:
        model.url = f"{address}/v1"
        yield model
