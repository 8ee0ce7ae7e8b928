"""vLLM engines that stay loaded: one in this process, or one per Ray actor under data parallelism."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from math import ceil
from typing import Any, NamedTuple

from vllm import LLM, SamplingParams, TokensPrompt
from vllm.platforms import current_platform
from vllm.sampling_params import RequestOutputKind

from lm_eval_legal.harness.model_view import load_config


class Call(NamedTuple):
    """One request to an engine."""

    tokens: list[int]
    parameters: Any
    # Tells from the text so far whether to end the request at once.
    is_over: Callable[[str], bool] | None = None
    # On the first call of a task: how many of its tokens the calls after it begin with too.
    prefix_length: int = 0


# Calls by the id of their request.
Submissions = Mapping[str, Call]
_PREFIX_REQUEST = "legal-prefix"


def cache_settings(pretrained: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Gives arguments with which the prefix cache matches in small steps. What follows the last match is read again."""
    settings, step = {}, 32 if current_platform.is_cpu() else 16
    # A CPU's blocks would have 128 tokens. A number of blocks that the user gives is meant for those.
    if current_platform.is_cpu() and not arguments.get("num_gpu_blocks_override"):
        settings["block_size"] = step
    config = load_config(pretrained, arguments)
    layers = getattr(config and config.get_text_config(), "layer_types", None) or ()
    # Here a step would be hundreds of tokens. vLLM refuses this argument for most other kinds of layer.
    if set(layers) == {"linear_attention", "full_attention"}:
        settings["prefix_match_unit"] = step
    return settings


class Engine:
    def __init__(self, llm: Any, lora_request: Any) -> None:
        """Takes a loaded model, or the arguments to load one with."""
        if isinstance(llm, dict):
            # A replica that inherits these takes itself for one rank of vLLM's own data parallelism.
            for name in [name for name in os.environ if name.startswith("VLLM_DP_")]:
                del os.environ[name]
            llm = LLM(**llm)
        self._llm, self._lora_request = llm, lora_request
        self._watched: dict[str, Callable[[str], bool]] = {}

    def cache_tokens(self) -> int:
        """Counts the tokens that the cache holds of documents that must stay in it whole.

        vLLM's own figure is for requests as long as the window, of which a sliding-window layer keeps only the end.
        """
        config = self._llm.llm_engine.vllm_config
        cache = config.cache_config
        tokens = (cache.num_gpu_blocks or 0) * cache.block_size // _cache_groups(config)
        return min(tokens, cache.kv_cache_size_tokens or tokens)

    def advance(self, submissions: Submissions) -> list[Any]:
        """Adds requests, and runs until any request has finished."""
        engine, finished = self._llm.llm_engine, []
        for name, call in submissions.items():
            if call.prefix_length and _cache_groups(engine.vllm_config) > 1:
                finished += self._read_prefix(call.tokens[: call.prefix_length + 1])
            self._add(name, call)
        while not finished and engine.has_unfinished_requests():
            finished = self._step()
        return finished

    def _read_prefix(self, tokens: list[int]) -> list[Any]:
        """Sends a prefix alone, and gives the other requests that finish meanwhile.

        Sliding-window and recurrent layers keep their state where a prompt ends, and not at each block.
        """
        self._add(_PREFIX_REQUEST, Call(tokens, SamplingParams(temperature=0, max_tokens=1)))
        finished: dict[str, Any] = {}
        while _PREFIX_REQUEST not in finished and self._llm.llm_engine.has_unfinished_requests():
            finished |= {output.request_id: output for output in self._step()}
        return [output for name, output in finished.items() if name != _PREFIX_REQUEST]

    def _add(self, name: str, call: Call) -> None:
        engine = self._llm.llm_engine
        kind = RequestOutputKind.CUMULATIVE if call.is_over else RequestOutputKind.FINAL_ONLY
        call.parameters.output_kind = kind
        if call.is_over:
            self._watched[name] = call.is_over
        (prompt,) = engine.renderer.render_cmpl([TokensPrompt(prompt_token_ids=call.tokens)])
        engine.add_request(name, prompt, call.parameters, lora_request=self._lora_request)

    def _step(self) -> list[Any]:
        """Runs one step, and gives the requests that it has finished."""
        finished = [
            one
            for one in self._llm.llm_engine.step()
            if one.finished or self._watched[one.request_id](one.outputs[0].text)
        ]
        self.abort([output.request_id for output in finished if not output.finished])
        for output in finished:
            self._watched.pop(output.request_id, None)
        return finished

    def abort(self, names: list[str]) -> None:
        if names:
            self._llm.llm_engine.abort_request(names)


def _cache_groups(config: Any) -> int:
    """Counts the blocks that vLLM takes for one block of tokens. It puts layers of a kind in equal groups."""
    kinds = Counter(getattr(config.model_config.hf_text_config, "layer_types", None) or ["all"])
    if config.scheduler_config.disable_hybrid_kv_cache_manager:
        return 1
    return sum(ceil(count / min(kinds.values())) for count in kinds.values())


class LocalEngines:
    count = 1

    def __init__(self, llm: Any, lora_request: Any) -> None:
        self._engine = Engine(llm, lora_request)
        self.cache_tokens = self._engine.cache_tokens()

    def start(self, engine: int, submissions: Submissions) -> None:
        self._submissions = submissions

    def wait(self) -> tuple[int, list[Any]]:
        return 0, self._engine.advance(self._submissions)

    def abort(self, engine: int, names: list[str]) -> None:
        self._engine.abort(names)


class RayEngines:
    def __init__(self, model_args: dict[str, Any], lora_request: Any, count: int) -> None:
        import ray

        self._ray, self.count = ray, count
        gpus = 0 if current_platform.is_cpu() else model_args["tensor_parallel_size"]
        # Each replica starts its own workers on the GPUs that Ray gives it.
        arguments = {
            name: value for name, value in model_args.items() if name != "distributed_executor_backend"
        }
        self._actors = [
            ray.remote(num_gpus=gpus)(Engine).remote(arguments, lora_request) for _ in range(count)
        ]
        self.cache_tokens = min(ray.get([actor.cache_tokens.remote() for actor in self._actors]))
        self._calls: dict[Any, int] = {}

    def start(self, engine: int, submissions: Submissions) -> None:
        self._calls[self._actors[engine].advance.remote(submissions)] = engine

    def wait(self) -> tuple[int, list[Any]]:
        (call,), _ = self._ray.wait(list(self._calls))
        return self._calls.pop(call), self._ray.get(call)

    def abort(self, engine: int, names: list[str]) -> None:
        self._calls = {call: other for call, other in self._calls.items() if other != engine}
        self._actors[engine].abort.remote(names)
