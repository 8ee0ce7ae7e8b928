"""Every change that the pack makes to an object of the harness.

A back end is changed only inside a `with` block around the pack's own requests. So other tasks never meet a
change, and none is left after an error. Only the registration of tasks and back ends lasts.
"""

import functools
import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from lm_eval_legal import task_folder
from lm_eval_legal.harness.backend import Backend, Engine
from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.tokens import Tokens

# What a model's generation_config may still decide: which tokens are special, and how the cache is kept.
_NEUTRAL_SETTINGS = {
    *("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id", "forced_bos_token_id"),
    *("use_cache", "cache_implementation", "cache_config", "compile_config", "disable_compile"),
    *("prefill_chunk_size", "transformers_version", "_from_model_config"),
}
# OpenAI's reasoning models, which refuse a temperature and stop strings.
_FIXED_TEMPERATURE = re.compile(r"gpt-?5|(?<![a-z0-9])o[134](?![a-z0-9])", re.IGNORECASE)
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
    backend: Backend, tokens: Tokens | None, on_text: Callable[[Any, str], None]
) -> Iterator[Endings]:
    """Makes a local back end send the pack's ids, decode greedily, and return all that the model wrote.

    `on_text` gets a prompt and its reply as soon as the back end would store them in its cache.
    """
    lm, endings = backend.lm, Endings()
    hook = SimpleNamespace(dbdict=None, add_partial=lambda _, arguments, text: on_text(arguments[0], text))
    with ExitStack() as stack:
        stack.enter_context(_setting(lm, cache_hook=hook))
        if "think_end_token" in vars(lm):
            stack.enter_context(_setting(lm, think_end_token=None))
        if tokens and backend.engine is Engine.TRANSFORMERS:
            stack.enter_context(_greedy(lm.model))
            decode = _decoder(lm, backend.is_encoder_decoder, endings)
            stack.enter_context(_setting(lm, tok_batch_encode=_batch_encoder(tokens), tok_decode=decode))
        if tokens and backend.engine is Engine.VLLM:
            generate = _watched_vllm(lm._model_generate, endings)
            stack.enter_context(_setting(lm, tok_encode=_encoder(tokens), _model_generate=generate))
        yield endings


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


def correct_group_errors(group: Any, correct: Callable[[dict[str, Any], Any], None]) -> None:
    """Lets `correct` change a group's scores the next time that the harness works them out, and only then."""
    stock = type(group).aggregate

    def aggregate(task_metrics: Any) -> dict[str, Any]:
        del group.aggregate
        scores = stock(group, task_metrics)
        correct(scores, task_metrics)
        return scores

    group.aggregate = aggregate


def prefix_cache_keys(store: Any, prefix: str) -> None:
    """Puts a prefix before every key of a store, which the harness opens anew for each run."""
    store.encode_key = lambda key: f"{prefix}:{key}"
