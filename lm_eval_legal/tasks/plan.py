"""One task made ready for one model: its examples, budgets, requests and signature."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from lm_eval_legal.documents import Document
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.fitting import MOST_REASONING_TOKENS, Budgets, Fitter
from lm_eval_legal.protocol.model import Constraint, ModelView
from lm_eval_legal.protocol.prompts import RUN_ON_STOP, ChatMode, Example, stop_after_rank
from lm_eval_legal.protocol.signature import Signature, data_part, protocol_part
from lm_eval_legal.protocol.special_tokens import defuse
from lm_eval_legal.scoring.replies import UNFINISHED
from lm_eval_legal.tasks.base import Task
from lm_eval_legal.tasks.ranking import RankingTask
from lm_eval_legal.text import digest, per_word

_STANDARD_ARGUMENTS = {"until": [], "do_sample": False, "temperature": 0, "skip_special_tokens": False}
_FERTILITY_DOCUMENTS = 20
# The harness takes any of these, in this order.
_LENGTH_ARGUMENTS = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")


class Plan:
    def __init__(
        self,
        task: Task,
        documents: Sequence[Document],
        shots: int,
        mode: ChatMode,
        model: ModelView,
        generation: Mapping[str, Any],
    ) -> None:
        self.task, self.documents, self.shots, self.model = task, documents, shots, model
        self.mode = replace(mode, examples_as_turns=mode.examples_as_turns and mode.chat and shots > 0)
        if task.constrained and (generation.get("do_sample") or generation.get("num_beams", 1) > 1):
            raise LegalError(
                "legal_decoding=constrained is greedy. Leave do_sample and num_beams out of --gen_kwargs."
            )
        self._examples = cache(self._worked_examples)
        self._given = {
            key: value for key, value in generation.items() if value != _STANDARD_ARGUMENTS.get(key)
        }
        self._names = tuple(dict.fromkeys(task.labels.values()))
        self._names_digest = digest(self._names)
        asked = next(
            (int(generation[key]) for key in _LENGTH_ARGUMENTS if generation.get(key) is not None), None
        )
        window = model.window
        self._answer_tokens = task.answer_tokens
        if window and window.holds_reply:
            self._answer_tokens = min(task.answer_tokens, window.tokens // 3)
        self.budgets = self._fit(asked)
        self.generation = {key: value for key, value in generation.items() if key not in _LENGTH_ARGUMENTS}
        # A stop string would also fire inside reasoning.
        self.generation["until"] = generation.get("until") or ([] if model.reasoning else [RUN_ON_STOP])
        self.generation["max_gen_toks"] = self.budgets.reply_tokens
        # Extra room is a sign of a model that thinks without saying so.
        self._stops_at_rank = (
            bool(window) and not model.reasoning and self.budgets.reply_tokens <= task.answer_tokens
        )

    def _fit(self, asked: int | None) -> Budgets:
        task, window = self.task, self.model.window
        chars = [task.max_chars] * len(self.documents)
        standard = Budgets(task.settings.example_chars, chars, asked or self._answer_tokens)
        self._examples(standard.example_chars)
        fitter = window and Fitter(window, self.documents, self.shown, self._render)
        if self.model.reasoning and not asked:
            room = fitter.reasoning_room(standard) if fitter else MOST_REASONING_TOKENS
            standard = replace(standard, reply_tokens=standard.reply_tokens + room)
        return fitter.fit(standard) if fitter else standard

    def shown(self, document: Document, chars: int) -> str:
        return defuse(self.task.shown(document, chars), self.model.special_tokens)

    def _worked_examples(self, chars: int) -> list[Example]:
        examples = [self.task.example(document, chars) for document in self.task.examples(self.shots)]
        tokens = self.model.special_tokens
        return [Example(defuse(one.text, tokens), defuse(one.answer, tokens)) for one in examples]

    def _render(self, example_chars: int, text: str) -> Any:
        return self.model.render(self.task.template.messages(self._examples(example_chars), text, self.mode))

    def prompt(self, text: str) -> Any:
        return self._render(self.budgets.example_chars, text)

    def is_cut(self, document: Document, text: str, chars: int) -> bool:
        return document.length > chars

    def generation_for(self, document: Document) -> dict[str, Any]:
        """A ranking stops after the last rank that a metric reads. The prompt doesn't show where that is."""
        until = self.generation["until"]
        until = [until] if isinstance(until, str) else list(until)
        if self._stops_at_rank and (ranks := self.task.ranks_read(document)):
            until.append(stop_after_rank(ranks))
        generation = self.generation | {"until": until}
        if constraint := self.constraint_for(document):
            # The arguments are the key of --use_cache.
            generation["legal_constraint"] = (
                f"{constraint.count}:{constraint.reasoning_tokens}:{self._names_digest}"
            )
        return generation

    def constraint_for(self, document: Document) -> Constraint | None:
        task, reasoning = self.task, self.model.reasoning
        if not task.constrained:
            return None
        count = 1
        if isinstance(task, RankingTask):
            count = min(task.ranks_read(document), task.level.labels_asked, len(self._names))
        return Constraint(
            self._names,
            count,
            numbered=isinstance(task, RankingTask),
            begun=not self.mode.chat and not reasoning,
            reasoning_closer=reasoning.closer if reasoning else None,
            reasoning_tokens=max(
                self.budgets.reply_tokens - self._answer_tokens, self.budgets.reply_tokens // 2
            ),
        )

    def mark_unfinished(self, reply: str) -> str:
        """Puts an opening tag before reasoning that has none and never closed, so the parser sees what it is."""
        reasoning, window = self.model.reasoning, self.model.window
        if not reasoning or reasoning.closer in reply or reply.lstrip().startswith(UNFINISHED):
            return reply
        if reasoning.stripped:
            # Only its length tells a reply that ran out of room from one that lost its reasoning.
            limit = self.budgets.reply_tokens
            longest_answer = min(0.9 * limit, (limit + self._answer_tokens) / 2)
            unfinished = len(reply) >= longest_answer and (
                not window or window.count(reply) >= longest_answer
            )
            unfinished &= not self.task.constrained
        else:
            unfinished = reasoning.opened
        return UNFINISHED + reply if unfinished else reply

    def signature(self) -> Signature:
        task = self.task
        data = data_part(task.version, self.documents, len(task.documents), list(task.labels), task.origin)
        return Signature(data, protocol_part(*self._protocol()))

    def _protocol(self) -> tuple[dict[str, object], object]:
        """What the signature spells out, and what it only hashes."""
        task, budgets = self.task, self.budgets
        shortened = {
            document.id: chars
            for document, chars in zip(self.documents, budgets.document_chars, strict=True)
            if chars < task.max_chars
        }
        shown: dict[str, object] = {
            "shots": self.shots,
            "prompt": "turns" if self.mode.examples_as_turns else "chat" if self.mode.chat else "plain",
            "chars": task.max_chars,
        }
        if shortened:
            shown["fitted"] = f"{len(shortened)}@{min(shortened.values())}-{max(shortened.values())}"
        if self.shots:
            shown["example_chars"] = budgets.example_chars
        shown["reply"] = budgets.reply_tokens
        optional = {
            "lang": task.settings.prompt_lang == "en" and "en",
            "mask": task.masked and "labels",
            "decoding": task.constrained and "constrained",
            "system": self.mode.system and digest(self.mode.system)[:4],
            "gen": self._given and digest(self._given)[:4],
        }
        shown |= {name: value for name, value in optional.items() if value}
        frame = task.template.messages(self._examples(budgets.example_chars), "", self.mode)
        return shown, [frame, shortened, self.generation]

    def fertility(self) -> float | None:
        """Tokens per word of the first few documents, if the tokenizer is known."""
        if not self.model.window:
            return None
        texts = [document.text for document in self.task.documents[:_FERTILITY_DOCUMENTS]]
        tokens = sum(map(self.model.window.count, texts)) - len(texts) * self.model.window.count("")
        return per_word(tokens, texts)
