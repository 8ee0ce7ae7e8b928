"""Describes a harness model in named fields. No other file asks what class a model is."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from math import inf
from typing import Any

from lm_eval_legal.messages import LegalError
from lm_eval_legal.protocol.classifiers import TrainingNote

# The harness's API classes take this for `max_length` when none is given, and keep one less.
_ASSUMED_API_LENGTH = 2048
_PART_REQUESTS = 1024
# What a ready model object keeps of its arguments, under their own names.
_KEPT_ARGUMENTS = (
    "pretrained",
    "revision",
    "delta",
    "peft",
    "base_url",
    "think_end_token",
    "enable_thinking",
)


class Engine(Enum):
    TRANSFORMERS = auto()
    VLLM = auto()
    SERVER = auto()
    CLASSIFIER = auto()
    # The pack knows only the harness's interface of it.
    OTHER = auto()


@dataclass(frozen=True)
class Backend:
    lm: Any
    engine: Engine
    # --model_args or, for a ready model object, what it has kept of them.
    arguments: Mapping[str, Any]
    # False for a ready model object, which may not have kept them all.
    knows_all_arguments: bool

    # A transformers tokenizer, where the pack can choose the ids that reach the model.
    tokenizer: Any = None
    template_options: Mapping[str, Any] = field(default_factory=dict)
    # The back end's own `apply_chat_template` is not one that the pack knows, and must be used.
    renders_own_chat: bool = True
    # It removes `enable_thinking` from `chat_template_args` and keeps no trace of it.
    may_have_lost_thinking_switch: bool = False
    add_bos_token: bool | None = None
    think_end_token: str | None = None

    # The model's transformers config, where it is loaded.
    config: Any = None
    given_max_length: int | None = None
    # The engine has been started with a window, and has checked it against the model's.
    engine_window: int | None = None
    is_encoder_decoder: bool = False

    takes_messages: bool = False
    # It takes nothing but messages.
    needs_chat: bool = False
    takes_ids: bool = True
    # It speaks OpenAI's protocol over HTTP, and so may list its models.
    speaks_openai: bool = False
    # It is meant for a server of the user's own, which may apply the model's generation settings.
    is_self_hosted: bool = False

    constrains_replies: bool = False
    # It finds the likeliest labels while reading a prompt only once.
    searches_labels: bool = False
    gives_likelihoods: bool = True
    # The most requests that it gets in one call.
    part_size: float = inf
    # It has a batch size, and batches only requests whose arguments are equal.
    batches_equal_requests: bool = False
    tokenises_call_at_once: bool = False
    reloads_for_each_call: bool = False
    numbers_ranks_within_node: bool = False

    @property
    def name(self) -> str:
        return type(self.lm).__name__

    @property
    def loaded_tokenizer(self) -> Any:
        """Any tokenizer that the model has. `dummy` would download its own on being asked."""
        return self.tokenizer or getattr(self.lm, "__dict__", {}).get("tokenizer")

    @property
    def training_note(self) -> TrainingNote | None:
        """The note of a classifier or an adapter that `train` made."""
        folders = (self.arguments.get(name) for name in ("lora_local_path", "peft", "pretrained"))
        return TrainingNote.read(next(filter(None, folders), None))


def split_cache(lm: Any) -> tuple[Any, Any]:
    """Gives the model and, under --use_cache, the store of the harness's wrapper around it."""
    return (lm.lm, lm.dbdict) if "CachingLM" in _class_names(lm) else (lm, None)


def describe(lm: Any, model_args: Mapping[str, Any], knows_all_arguments: bool, is_cached: bool) -> Backend:
    classes = _class_names(lm)
    # The pack's own back ends keep their arguments.
    own = lm.arguments if classes & {"LegalHFLM", "LegalVLLM", "LegalClassifier"} else None
    arguments = {**(own or ({} if knows_all_arguments else _kept_arguments(lm))), **model_args}
    _check_types(arguments)
    end = getattr(lm, "think_end_token", None) or arguments.get("think_end_token")
    backend = Backend(
        lm,
        Engine.OTHER,
        arguments,
        knows_all_arguments or own is not None,
        think_end_token=lm.tokenizer.decode([end])
        if isinstance(end, int) and getattr(lm, "tokenizer", None)
        else end and str(end),
        renders_own_chat=_owner(lm, "apply_chat_template") not in ("HFLM", "VLLM", "TemplateAPI"),
        constrains_replies=getattr(lm, "constrains_replies", False),
        searches_labels="LabelSearcher" in classes,
    )
    if "LegalClassifier" in classes:
        return replace(backend, engine=Engine.CLASSIFIER)
    if "HFLM" in classes:
        return _describe_hf(backend)
    if "VLLM" in classes:
        return _describe_vllm(backend, is_stock="LegalVLLM" not in classes, is_cached=is_cached)
    if "TemplateAPI" in classes:
        return _describe_server(backend, classes)
    return replace(backend, tokenises_call_at_once=not classes.isdisjoint({"SGLangLM", "TRTLLM"}))


def _check_types(arguments: Mapping[str, Any]) -> None:
    """Names a mistake in an argument that the back end has accepted, and that the pack reads."""
    for name, kind, wanted in (
        ("max_length", int, "a whole number of tokens"),
        ("chat_template_args", dict, "a mapping, with --model_args written as JSON"),
        ("enable_thinking", bool, "True or False"),
    ):
        if arguments.get(name) is not None and not isinstance(arguments[name], kind):
            raise LegalError(f"{name} in --model_args cannot be {arguments[name]!r}. Use {wanted}.")


def _describe_hf(backend: Backend) -> Backend:
    lm = backend.lm
    return replace(
        backend,
        engine=Engine.TRANSFORMERS,
        tokenizer=lm.tokenizer,
        template_options=lm.chat_template_args,
        add_bos_token=lm.add_bos_token,
        config=lm.config,
        given_max_length=lm._max_length,
        is_encoder_decoder=lm.backend == "seq2seq",
        batches_equal_requests=not backend.searches_labels and lm.batch_size != 1,
        numbers_ranks_within_node=hasattr(lm, "accelerator"),
    )


def _describe_vllm(backend: Backend, is_stock: bool, is_cached: bool) -> Backend:
    lm = backend.lm
    has_replicas = lm.data_parallel_size > 1
    options = dict(lm.chat_template_args)
    if lm.enable_thinking is not None:
        options["enable_thinking"] = lm.enable_thinking
    if lm.hf_chat_template:
        options["chat_template"] = lm.hf_chat_template
    had_template_args = bool(lm.chat_template_args) or "chat_template_args" in backend.arguments
    return replace(
        backend,
        engine=Engine.VLLM,
        # vLLM wraps Mistral's own tokenizer.
        tokenizer=getattr(lm.tokenizer, "transformers_tokenizer", lm.tokenizer),
        template_options=options,
        may_have_lost_thinking_switch=is_stock and had_template_args and lm.enable_thinking is None,
        add_bos_token=lm.add_bos_token,
        config=lm._config,
        given_max_length=lm._max_length,
        engine_window=None if has_replicas else lm.max_length,
        # Replies reach the cache only when a call ends. Replicas would load anew for each part.
        part_size=_PART_REQUESTS if is_stock and is_cached and not has_replicas else inf,
        tokenises_call_at_once=is_stock,
        reloads_for_each_call=is_stock and has_replicas,
    )


def _describe_server(backend: Backend, classes: set[str]) -> Backend:
    lm, arguments = backend.lm, backend.arguments
    completes_text = _owner(lm, "_create_payload") in ("LocalCompletionsAPI", "SGLANGGENERATEAPI")
    is_chat = not classes.isdisjoint({"LocalChatCompletion", "AnthropicChat"})
    is_hosted = not classes.isdisjoint({"OpenAICompletionsAPI", "OpenAIChatCompletion"})
    has_own_protocol = not classes.isdisjoint({"AnthropicChat", "LiteLLMChatCompletion", "SGLANGGENERATEAPI"})
    speaks_openai = "LocalCompletionsAPI" in classes and not has_own_protocol
    # The API classes drop these, and the pack applies them.
    options = dict(arguments.get("chat_template_args") or {})
    if arguments.get("enable_thinking") is not None:
        options["enable_thinking"] = arguments["enable_thinking"]
    length = lm.max_length + 1
    return replace(
        backend,
        engine=Engine.SERVER,
        tokenizer=lm.tokenizer if lm.tokenizer_backend == "huggingface" else None,
        template_options=options,
        add_bos_token=lm.add_bos_token or arguments.get("add_bos_token"),
        given_max_length=length if length != _ASSUMED_API_LENGTH or "max_length" in arguments else None,
        takes_messages=is_chat or not (completes_text or lm.tokenized_requests),
        # The server's own tokenizer gives no start token when asked for ids, and adds it to a text.
        takes_ids=bool(lm.tokenized_requests) and not is_chat and lm.tokenizer_backend != "remote",
        needs_chat=is_chat,
        gives_likelihoods=not is_chat and lm.tokenizer is not None,
        speaks_openai=speaks_openai,
        is_self_hosted=speaks_openai and not is_hosted,
    )


def _kept_arguments(lm: Any) -> dict[str, Any]:
    kept = getattr(lm, "__dict__", {})
    arguments = {name: kept[name] for name in _KEPT_ARGUMENTS if name in kept}
    if isinstance(kept.get("model_args"), dict):
        arguments |= kept["model_args"]
    # A class of the user's own may keep a name, or a transformers model that has one.
    names = (kept.get("model"), kept.get("model_name"), getattr(kept.get("model"), "name_or_path", None))
    if name := next((name for name in names if name and isinstance(name, str)), None):
        arguments["model"] = name
    arguments["lora_local_path"] = getattr(kept.get("lora_request"), "lora_path", None)
    return {name: value for name, value in arguments.items() if value not in (None, "main", "auto")}


def _class_names(lm: Any) -> set[str]:
    """Lists the model's classes by name, since importing a back end's class imports its whole library."""
    return {cls.__name__ for cls in type(lm).__mro__}


def _owner(lm: Any, method: str) -> str | None:
    """Gives the name of the class whose method the model uses."""
    if method in getattr(lm, "__dict__", {}):
        return None
    return next((cls.__name__ for cls in type(lm).__mro__ if method in vars(cls)), None)
