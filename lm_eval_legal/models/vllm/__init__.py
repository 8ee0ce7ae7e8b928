"""`--model legal-vllm`: the harness's `vllm`, streaming its requests and storing each reply as it comes."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from os.path import commonprefix
from typing import Any

from tqdm import tqdm

from lm_eval_legal.harness.expectations import expecting, overriding
from lm_eval_legal.harness.reply_cache import key_all_by_model
from lm_eval_legal.harness.requests import LabelSearcher, LegalInstance
from lm_eval_legal.protocol.model import Ending, Likelihoods
from lm_eval_legal.protocol.tokens import PromptTokenizer

with expecting(extra="vllm"):
    from lm_eval.models.utils import maybe_truncate, postprocess_generated_text
    from lm_eval.models.vllm_causallms import VLLM
    from vllm import SamplingParams

    from lm_eval_legal.models.vllm.engines import LocalEngines, RayEngines, cache_settings
    from lm_eval_legal.models.vllm.feeding import run_jobs
    from lm_eval_legal.models.vllm.jobs import ConstrainedJob, Job, SearchJob


@overriding
class LegalVLLM(VLLM, LabelSearcher):
    constrains_replies = True
    enable_thinking: bool | None

    def __init__(self, pretrained: str, batch_size: int | str = "auto", **arguments: Any) -> None:
        self.arguments = {"pretrained": pretrained, **arguments}
        arguments = cache_settings(pretrained, arguments) | arguments
        # llguidance compiles a grammar in milliseconds, and a constrained reply needs a new one after each repeat.
        arguments.setdefault("structured_outputs_config", {"backend": "guidance"})
        # The first token of a label has up to some thousand candidates.
        arguments.setdefault("max_logprobs", -1)
        template_args = arguments.pop("chat_template_args", None) or {}
        # 1 is the command line's default, not a wish; max_num_seqs limits the batch.
        super().__init__(pretrained, batch_size="auto" if str(batch_size) == "1" else batch_size, **arguments)
        # Stock `vllm` would drop `enable_thinking` from these.
        self.chat_template_args = dict(template_args)
        if self.enable_thinking is None:
            self.enable_thinking = self.chat_template_args.get("enable_thinking")
        self.chat_template_args.pop("enable_thinking", None)

    def set_cache_hook(self, cache_hook: Any) -> None:
        key_all_by_model(self, cache_hook)
        super().set_cache_hook(cache_hook)

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[str]:
        replies = [""] * len(requests)
        finished = run_jobs(self._engines, self._jobs(requests), len(requests))
        for job in tqdm(
            finished, total=len(requests), desc="Generating", disable=disable_tqdm or self.rank != 0
        ):
            request = requests[job.index]
            if isinstance(job, ConstrainedJob):
                reply, is_finished = job.reply.text.rstrip(), job.reply.is_complete
            else:
                completion, until = job.output.outputs[0], self._parse_options(request.args[1])[1]
                reply = postprocess_generated_text(completion.text, until, self.think_end_token)
                is_finished = completion.finish_reason != "length"
            if isinstance(request, LegalInstance):
                request.ending = Ending.FINISHED if is_finished else Ending.AT_LIMIT
            replies[job.index] = reply
            self.cache_hook.add_partial("generate_until", request.args, reply)
        return replies

    def search_labels(self, requests: Sequence[LegalInstance]) -> Iterator[tuple[int, Likelihoods]]:
        finished = run_jobs(self._engines, self._jobs(requests), len(requests))
        for job in tqdm(finished, total=len(requests), desc="Ranking labels", disable=self.rank != 0):
            assert isinstance(job, SearchJob)
            yield job.index, job.search.result()

    def _jobs(self, requests: Sequence[Any]) -> Iterator[Job]:
        for _, group in groupby(range(len(requests)), key=lambda index: requests[index].task_name):
            indices = list(group)
            first = requests[indices[0]]
            encode = (
                first.tokens.encode if isinstance(first, LegalInstance) and first.tokens else self.tok_encode
            )
            prompts = [requests[index].args[0] for index in indices]
            tokenise = PromptTokenizer(encode, prompts)
            # The last token of the shared text may join with what follows it.
            shared = len(encode(commonprefix(prompts) or " ")[:-1]) if len(prompts) > 1 else 0
            for index in indices:
                yield self._job(index, requests[index], tokenise(requests[index].args[0]), shared)

    def _job(self, index: int, request: Any, tokens: list[int], shared: int) -> Job:
        if candidates := getattr(request, "candidates", None):
            return SearchJob(index, tokens, shared, candidates)
        sampling, until, limit = self._parse_options(request.args[1])
        tokens, limit = maybe_truncate(tokens, limit, self.max_length, side=self.truncation_side)
        # Stop strings apply to the answer, not to the reasoning before it.
        stop = [self._end_text] if self.think_end_token else until
        parameters = SamplingParams(max_tokens=limit, stop=stop, **sampling)
        if constraint := getattr(request, "constraint", None):
            return ConstrainedJob(
                index, tokens, parameters, shared, constraint=constraint, tokenizer=self.tokenizer
            )
        return Job(index, tokens, parameters, shared, getattr(request, "is_settled", None))

    def _parse_options(self, options: dict[str, Any]) -> tuple[dict[str, Any], list[str], int]:
        for_vllm = {name: value for name, value in options.items() if name != "legal_constraint"}
        return self.modify_gen_kwargs(for_vllm, self._end_text, self.max_gen_toks)

    def _model_generate(
        self, requests: list[list[int]], generate: bool = False, sampling_params: Any = None
    ) -> Any:
        """Runs other tasks' log-likelihoods on the loaded replicas, beside which no others would fit."""
        if self.data_parallel_size <= 1:
            return super()._model_generate(requests, generate, sampling_params)
        scoring = SamplingParams(temperature=0, prompt_logprobs=1, max_tokens=1, detokenize=False)
        jobs = [Job(index, tokens, scoring) for index, tokens in enumerate(requests)]
        return [
            job.output for job in sorted(run_jobs(self._engines, jobs, len(jobs)), key=lambda job: job.index)
        ]

    @cached_property
    def _engines(self) -> LocalEngines | RayEngines:
        with expecting(extra="vllm"):
            if self.data_parallel_size > 1:
                return RayEngines(self.model_args, self.lora_request, self.data_parallel_size)
            return LocalEngines(self.model, self.lora_request)

    @cached_property
    def _end_text(self) -> str:
        return self.tokenizer.decode(self.eot_token_id) or self.tokenizer.eos_token
