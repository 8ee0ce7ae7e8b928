"""Every change that the pack makes to an object of the harness.

A back end is changed only inside a `with` block around the pack's own requests. So other tasks never meet a
change, and none is left after an error. Only the registration of tasks and back ends lasts.
"""

import functools
import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.metadata import distribution
from math import inf
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from lm_eval_legal import task_folder
from lm_eval_legal.harness.backend import Backend, Engine
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.label_lines import LabelLines
from lm_eval_legal.protocol.plan import Request
from lm_eval_legal.protocol.tokens import Tokens

# What a model's generation_config may still decide: which tokens are special, and how the cache is kept.
_NEUTRAL_SETTINGS = {
    *("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id", "forced_bos_token_id"),
    *("use_cache", "cache_implementation", "cache_config", "compile_config", "disable_compile"),
    *("prefill_chunk_size", "transformers_version", "_from_model_config"),
}
# OpenAI's reasoning models, which refuse a temperature and stop strings.
_FIXED_TEMPERATURE = re.compile(r"gpt-?5|(?<![a-z0-9])o[134](?![a-z0-9])", re.IGNORECASE)
# So much of the end of a reply is searched for its stop strings.
_WATCHED_TOKENS = 64
_ABSENT = object()
_MODEL_GROUP = "lm_eval.models"


@dataclass
class Endings:
    """What the patches see of how replies end. The harness passes on only their text."""

    is_watched: bool = False
    # The number of tokens in each text that the model did not end itself.
    unended: dict[str, int] = field(default_factory=dict)


def register_models(models: ModuleType) -> None:
    """Reads the pack's entry points, which lm-eval 0.4.13 doesn't. A back end is imported only when asked for."""
    from lm_eval.api.registry import model_registry

    for entry in distribution("lm-eval-legal").entry_points.select(group=_MODEL_GROUP):
        if entry.name not in model_registry:
            model_registry.register(entry.name, target=entry.value)


def register_tasks(tasks: ModuleType) -> None:
    """Makes `TaskManager` look in the pack's folder before the user's `include_path`, so that theirs wins."""
    manager = tasks.TaskManager
    original = manager.__init__
    signature = inspect.signature(original)
    if missing := {"include_path", "include_defaults"} - signature.parameters.keys():
        raise TypeError(f"TaskManager takes no {', '.join(sorted(missing))}")

    @functools.wraps(original)
    def with_pack(self: Any, *args: Any, **kwargs: Any) -> None:
        call = signature.bind(self, *args, **kwargs)
        call.apply_defaults()
        given = call.arguments["include_path"]
        paths = list(given) if isinstance(given, list | tuple) else [given] if given else []
        folder = task_folder()
        if call.arguments["include_defaults"] and not any(
            folder.is_relative_to(Path(p).resolve()) for p in paths
        ):
            call.arguments["include_path"] = [folder, *paths]
        original(*call.args, **call.kwargs)
        self.include_path = given

    manager.__init__ = with_pack


@contextmanager
def _setting(target: Any, **attributes: Any) -> Iterator[None]:
    """Sets attributes of one object, and puts back what was there."""
    before = {name: vars(target).get(name, _ABSENT) for name in attributes}
    vars(target).update(attributes)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is _ABSENT:
                del vars(target)[name]
            else:
                vars(target)[name] = value


@contextmanager
def generating(
    backend: Backend, requests: Sequence[Request], on_text: Callable[[Any, str], None]
) -> Iterator[Endings]:
    """Makes a local back end send the pack's ids in full batches, decode greedily, and return all that was written.

    `on_text` gets a prompt and its reply as soon as the back end would store them in its cache.
    """
    lm, endings, tokens = backend.lm, Endings(), requests[0].plan.model.tokens
    hook = SimpleNamespace(dbdict=None, add_partial=lambda _, arguments, text: on_text(arguments[0], text))
    with ExitStack() as stack:
        stack.enter_context(_setting(lm, cache_hook=hook))
        if "think_end_token" in vars(lm):
            stack.enter_context(_setting(lm, think_end_token=None))
        if tokens and backend.engine is Engine.TRANSFORMERS:
            stack.enter_context(_greedy(lm.model))
            decode = _decoder(lm, backend.is_encoder_decoder, endings)
            stack.enter_context(_setting(lm, tok_decode=decode))
            stack.enter_context(_batching(backend, tokens, requests))
        if tokens and backend.engine is Engine.VLLM:
            generate = _watched_vllm(lm._model_generate, endings)
            stack.enter_context(_setting(lm, tok_encode=_encoder(tokens), _model_generate=generate))
            stack.enter_context(_in_bulk(lm))
        yield endings


@contextmanager
def weighing(backend: Backend, requests: Sequence[Request]) -> Iterator[None]:
    """Makes a back end weigh the pack's ids, and cut no prompt. They are fitted already."""
    lm, model = backend.lm, requests[0].plan.model
    changes: dict[str, Any] = {"cache_hook": SimpleNamespace(dbdict=None, add_partial=lambda *_: None)}
    if tokens := model.tokens:
        lines = {request.prompt: request.plan.lines for request in requests}
        encode, encode_line = functools.lru_cache(1)(tokens.encode), functools.cache(LabelLines.encode)
        changes["_encode_pair"] = lambda prompt, text: (
            encode(prompt),
            list(encode_line(lines[prompt], text)),
        )
    window = max(
        (request.plan.model.window.tokens for request in requests if request.plan.model.window), default=0
    )
    if backend.engine is Engine.SERVER:
        changes["max_length"] = window or sys.maxsize
        if tokens and not backend.takes_ids:
            decode = tokens.tokenizer.decode
            changes["decode_batch"] = lambda batch: [tokens.without_start(decode(ids)) for ids in batch]
    elif backend.engine is Engine.TRANSFORMERS:
        changes["_max_length"] = window
    with _setting(lm, **changes), _in_bulk(lm) if backend.engine is Engine.VLLM else nullcontext():
        yield


def _in_bulk(lm: Any) -> AbstractContextManager[None]:
    """Lets vLLM choose its batches. A size of 1 is the command line's default, and not a wish."""
    return _setting(lm, batch_size="auto" if lm.batch_size == 1 else lm.batch_size)


@contextmanager
def _batching(backend: Backend, tokens: Tokens, requests: Sequence[Request]) -> Iterator[None]:
    """Makes `hf` end each row of a batch on its own, and try batch sizes on the longest prompt that there is."""
    lm, by_prompt = backend.lm, defaultdict(list)
    for request in requests:
        by_prompt[request.prompt].append(request)
    stock_encode, stock_generate, stock_detect = (
        _batch_encoder(tokens),
        lm._model_generate,
        lm._detect_batch_size,
    )
    batch: list[Sequence[Request]] = []

    def encode(prompts: Sequence[str], **_: Any) -> tuple[Any, Any]:
        batch[:] = [by_prompt[prompt] for prompt in prompts]
        return stock_encode(prompts)

    def generate(context: Any, **options: Any) -> Any:
        if backend.is_encoder_decoder:
            options["max_length"] -= (
                context.shape[1] - 1
            )  # `hf` would give the reply the prompt's length too.
        if all(can_stop_rows(request) for twins in batch for request in twins):
            start = 1 if backend.is_encoder_decoder else context.shape[1]
            options["logits_processor"] = [
                _RowStopper(list(batch), start, tokens.tokenizer, end_tokens(lm)[0])
            ]
        return stock_generate(context=context, **options)

    def detect() -> int:
        longest = max(tokens.count(request.prompt) + request.limit for request in requests)
        with _setting(lm, _max_length=longest, max_batch_size=min(lm.max_batch_size, len(requests))):
            return stock_detect()

    with _setting(lm, tok_batch_encode=encode, _model_generate=generate, _detect_batch_size=detect):
        yield


def can_stop_rows(request: Request) -> bool:
    """Tells whether each row of a batch is one reply, which it is not in a beam search."""
    return (request.generation.get("num_beams") or 1) == 1


@dataclass
class _RowStopper:
    """A logits processor that gives the end token to a row that is done. Equal prompts wait for each other."""

    rows: Sequence[Sequence[Request]]
    start: int
    tokenizer: Any
    end_token: int

    def __call__(self, ids: Any, scores: Any) -> Any:
        if ids.shape[1] > self.start:
            texts = map(self.tokenizer.decode, ids[:, self.start :][:, -_WATCHED_TOKENS:].tolist())
            is_whole = ids.shape[1] - self.start <= _WATCHED_TOKENS
            for row, (twins, text) in enumerate(zip(self.rows, texts, strict=True)):
                if all(_is_done(request, text, is_whole) for request in twins):
                    scores[row] = -inf
                    scores[row, self.end_token] = 0
        return scores


def _is_done(request: Request, text: str, is_whole: bool) -> bool:
    has_stop = any(stop and stop in text for stop in request.generation["until"])
    return has_stop or bool(is_whole and request.is_settled and request.is_settled(text))


@contextmanager
def _greedy(model: Any) -> Iterator[None]:
    """Unsets the model's own penalties, beams, sampling and lengths."""
    if (settings := getattr(model, "generation_config", None)) is None:
        yield
        return
    with _setting(settings, **dict.fromkeys(settings.to_diff_dict().keys() - _NEUTRAL_SETTINGS)):
        yield


def _batch_encoder(tokens: Tokens) -> Callable[..., tuple[Any, Any]]:
    """Stands in for `tok_batch_encode` of `hf`. The prompts are fitted already, so it never truncates."""
    from transformers import BatchEncoding

    def encode(prompts: Sequence[str], **_: Any) -> tuple[Any, Any]:
        rows = list(map(tokens.encode, prompts))
        width, pad = max(map(len, rows)), tokens.tokenizer.pad_token_id
        batch = {
            "ids": [[pad] * (width - len(row)) + row for row in rows],
            "mask": [[0] * (width - len(row)) + [1] * len(row) for row in rows],
        }
        tensors = BatchEncoding(batch, tensor_type="pt")
        return tensors["ids"], tensors["mask"]

    return encode


def _decoder(lm: Any, is_encoder_decoder: bool, endings: Endings) -> Callable[..., str]:
    """Stands in for `tok_decode` of `hf`, which deletes special tokens, and so the end of some reasoning."""
    stock, ends = lm.tok_decode, set(end_tokens(lm))

    def decode(ids: Any, skip_special_tokens: bool = True) -> str:
        if not skip_special_tokens:
            return stock(ids, skip_special_tokens=False)
        if is_encoder_decoder and ids[:1] == [lm.model.generation_config.decoder_start_token_id]:
            ids = ids[1:]
        end = next((place for place, token in enumerate(ids) if token in ends), None)
        text = stock(ids[:end], skip_special_tokens=is_encoder_decoder)
        endings.is_watched = True
        if end is None:
            endings.unended[text] = len(ids)
        return text

    return decode


def end_tokens(lm: Any) -> list[int]:
    """Gives the tokens that end a reply on `hf`: the tokenizer's, then those of the model's settings."""
    configured = getattr(getattr(lm.model, "generation_config", None), "eos_token_id", None)
    listed = configured if isinstance(configured, list) else [configured]
    return [token for token in dict.fromkeys([lm.eot_token_id, *listed]) if token is not None]


def _encoder(tokens: Tokens) -> Callable[..., Any]:
    """Stands in for `tok_encode` of `vllm`, which takes one prompt or several."""

    def encode(prompts: str | Sequence[str], **_: Any) -> Any:
        return tokens.encode(prompts) if isinstance(prompts, str) else list(map(tokens.encode, prompts))

    return encode


def _watched_vllm(stock: Callable[..., Any], endings: Endings) -> Callable[..., Any]:
    def generate(*arguments: Any, **options: Any) -> Any:
        outputs = stock(*arguments, **options)
        endings.is_watched = True
        for completion in (output.outputs[0] for output in outputs):
            check_finish_reason(completion.finish_reason)
            if completion.finish_reason == "length":
                endings.unended[completion.text] = len(completion.token_ids)
        return outputs

    return generate


def check_finish_reason(reason: str | None) -> None:
    """Raises where vLLM has given up on a request. The harness would score the empty reply."""
    if reason in ("error", "abort"):
        raise LegalError(
            f"vLLM ended a request with finish_reason={reason!r}. Its log above has the cause. "
            "With --use_cache, a rerun keeps the replies so far."
        )


@contextmanager
def mended_payloads(lm: Any) -> Iterator[None]:
    """Corrects what the API classes put into a request."""
    stock = lm._create_payload

    def create(messages: Any, *, gen_kwargs: Mapping[str, Any], **options: Any) -> Any:
        payload = stock(messages, gen_kwargs=dict(gen_kwargs), **options)
        # `anthropic-chat` sends an empty list of stop strings as [null].
        if payload.get("stop_sequences") == [None]:
            del payload["stop_sequences"]
        # `openai-chat-completions` takes any name with a 5 in it for a reasoning model's.
        asked = gen_kwargs.get("temperature", 0)
        is_forced = "max_completion_tokens" in payload and payload.get("temperature", asked) != asked
        if is_forced and not _FIXED_TEMPERATURE.search(lm.model):
            payload |= {"temperature": asked, "stop": list(gen_kwargs["until"])[:4]}
        return payload

    with _setting(lm, _create_payload=create):
        yield


def correct_group(group: Any, metrics: Sequence[Any], correct: Callable[[dict[str, Any], Any], None]) -> None:
    """Has the harness work out these metrics of a group, and lets `correct` change them. It does so only once."""
    stock = type(group).aggregate

    def aggregate(task_metrics: Any) -> dict[str, Any]:
        del group.aggregate
        with _setting(group, aggregate_metric_list=list(metrics)):
            scores = stock(group, task_metrics)
            correct(scores, task_metrics)
        return scores

    group.aggregate = aggregate


def prefix_cache_keys(store: Any, prefix: str) -> None:
    """Puts a prefix before every key of a store, which the harness opens anew for each run."""
    store.encode_key = lambda key: f"{prefix}:{key}"
