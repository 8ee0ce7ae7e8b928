"""What one of the harness's requests asks of vLLM: a single call, or several that depend on each other."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
import numpy as np
from vllm import SamplingParams
from vllm.sampling_params import StructuredOutputsParams

from lm_eval_legal.models.constrained import ConstrainedReply
from lm_eval_legal.models.search import Search, leaves
from lm_eval_legal.models.vllm.engines import Call
from lm_eval_legal.protocol.model import Candidates, Constraint
from lm_eval_legal.protocol.tokens import Ids

_literal = cache(json.dumps)


class Job:
    """One call. `shared` counts the tokens that the prompt has in common with the other jobs' prompts."""

    # Jobs in flight may add up to this share of the cache. Those beyond it wait in the engine's queue.
    _cache_share = 2.0

    def __init__(
        self,
        index: int,
        prompt: list[int],
        parameters: Any,
        shared: int = 0,
        is_over: Callable[[str], bool] | None = None,
    ) -> None:
        self.index, self.prompt, self.parameters, self._is_over = index, prompt, parameters, is_over
        self.shared = shared
        self.load = (len(prompt) - shared + parameters.max_tokens) / self._cache_share
        self.done = False

    def next_calls(self) -> list[Call]:
        """Gives the calls to make now. The job is asked again once it has received all their outputs."""
        return [Call(self.prompt, self.parameters, self._is_over)]

    def receive(self, number: int, output: Any) -> None:
        self.output, self.done = output, True


class ConstrainedJob(Job):
    """Asks for the whole list under one grammar, which cannot forbid a repeat.

    At a repeat the call is ended, and another goes on from the line before it, under a grammar of the unused names.
    """

    # More would evict a document between two of its calls.
    _cache_share = 0.8

    def __init__(self, *job: Any, constraint: Constraint, tokenizer: Any) -> None:
        super().__init__(*job)
        self.reply, self._tokenizer = ConstrainedReply(constraint), tokenizer
        self._written: list[int] = []

    def next_calls(self) -> list[Call]:
        constraint, is_over = self.reply.constraint, None
        if self.reply.is_reasoning:
            segment = {
                "stop": [constraint.reasoning_closer],
                "max_tokens": max(1, constraint.reasoning_tokens),
            }
        else:
            grammar = StructuredOutputsParams(grammar=self._grammar())
            room = self.parameters.max_tokens - len(self._written)
            segment = {"stop": [], "max_tokens": room, "structured_outputs": grammar}
            if constraint.count > 1:
                has_lead = bool(self.reply.lead(len(self.reply.chosen) + 1))
                is_over = _Repeats(has_lead, sorted(constraint.lines.names[line] for line in self._unused()))
        return [
            Call(self.prompt + self._written, msgspec.structs.replace(self.parameters, **segment), is_over)
        ]

    def _unused(self) -> list[int]:
        return [
            line for line in range(len(self.reply.constraint.lines.names)) if line not in self.reply.chosen
        ]

    def _grammar(self) -> str:
        """Writes the rest of the list in llguidance's Lark. The last name may end with the model's end token."""
        reply, lines = self.reply, self.reply.constraint.lines
        names = " | ".join(_literal(lines.texts[line][:-1]) for line in self._unused())
        leads = [reply.lead(rank) for rank in range(len(reply.chosen) + 1, reply.constraint.count + 1)]
        items = [f"{_literal(lead)} LINE" if lead else "LINE" for lead in leads]
        # Some tokenizers begin every text with a space.
        space = '" "? ' if not reply.text and not lines.begun else ""
        start = " ".join([*items[:-1], items[-1].replace("LINE", "LAST")])
        return f'start: {space}{start}\nNAME: {names}\nLINE: NAME "\\n"\nLAST: NAME "\\n"?'

    def receive(self, number: int, output: Any) -> None:
        completion, lines = output.outputs[0], self.reply.constraint.lines
        ended_by_token = completion.finish_reason == "stop" and not isinstance(completion.stop_reason, str)
        if self.reply.is_reasoning:
            self._written += completion.token_ids[: -1 if ended_by_token else None]
            self._written += self.reply.end_reasoning(self._written, self._tokenizer.decode)
        else:
            has_lead = bool(self.reply.lead(len(self.reply.chosen) + 1))
            for name in _names(completion.text + "\n" * ended_by_token, has_lead):
                if (line := lines.numbers_by_name[name]) in self.reply.chosen:
                    break
                self.reply.add(line)
                self._written += [*lines.number(len(self.reply.chosen)), *lines.ids[line]]
            else:
                self.done = output.finished
        self.done |= self.reply.is_complete or len(self._written) >= self.parameters.max_tokens


def _names(text: str, begins_with_number: bool) -> Iterator[str]:
    """Yields the name in each whole line of what was written under a grammar."""
    for place, line in enumerate(filter(None, text.split("\n")[:-1])):
        yield (line.partition(".")[2] if place or begins_with_number else line).strip()


@dataclass(frozen=True)
class _Repeats:
    """Tells a list that has a name twice, or whose last line can only end in a name that it has."""

    begins_with_number: bool
    sorted_names: list[str]

    def __call__(self, text: str) -> bool:
        given = list(_names(text, self.begins_with_number))
        if len(set(given)) < len(given):
            return True
        begun = text.rpartition("\n")[2].partition(".")[2].lstrip().rstrip("\ufffd") if given else ""
        start = bisect_left(self.sorted_names, begun)
        # One name more than were given is enough to find one that is new.
        possible = {
            name for name in self.sorted_names[start : start + len(given) + 1] if name.startswith(begun)
        }
        return bool(possible) and possible <= set(given)


class SearchJob(Job):
    """Weighs a request's candidates, with a call for each branch. The prefix cache holds the prompt for them all."""

    _cache_share = 0.5

    def __init__(self, index: int, prompt: list[int], shared: int, candidates: Candidates) -> None:
        super().__init__(index, prompt, SamplingParams(temperature=0, max_tokens=1, detokenize=False), shared)
        self.search = Search(candidates)
        self._is_cached = False
        self._begin_round()

    def _begin_round(self) -> None:
        self._asked = self.search.next_round()
        self._answers: dict[Ids, Any] = {}
        self._waiting = leaves(list(self._asked))
        self.done = not self._asked

    def next_calls(self) -> list[Call]:
        # The first call goes alone, lest the others compute the prompt beside it.
        count, self._is_cached = len(self._waiting) if self._is_cached else 1, True
        self._sent, self._waiting = self._waiting[:count], self._waiting[count:]
        # Branches have their first nodes in common, and only one need ask about each.
        unasked = {node: tokens for node, tokens in self._asked.items() if node not in self._answers}
        self._rows = [{n: unasked.pop(n) for n in _path(branch) if n in unasked} for branch in self._sent]
        return [self._call(branch, rows) for branch, rows in zip(self._sent, self._rows, strict=True)]

    def _call(self, branch: Ids, rows: dict[Ids, list[int]]) -> Call:
        tokens = np.full((len(branch) + 1, max(map(len, rows.values()))), -1)
        for node, asked in rows.items():
            tokens[len(node), : len(asked)] = asked
        parameters = msgspec.structs.replace(
            self.parameters,
            prompt_logprob_token_ids=tokens,
            prompt_logprob_start=len(self.prompt) - 1,
            skip_reading_prefix_cache=False,
        )
        # vLLM scores no row for the last token of a prompt, so one more follows the branch.
        return Call([*self.prompt, *branch, rows[branch][0]], parameters)

    def receive(self, number: int, output: Any) -> None:
        values = np.asarray(output.prompt_token_id_logprobs)
        self._answers |= {node: values[len(node), : len(asked)] for node, asked in self._rows[number].items()}
        if len(self._answers) == len(self._asked):
            self.search.note(self._answers)
            self._begin_round()


def _path(node: Ids) -> list[Ids]:
    return [node[:depth] for depth in range(len(node) + 1)]
