"""`--model legal-hf`: the harness's `hf`, with each task's shared prefix computed once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from tqdm import tqdm

from lm_eval_legal.harness.expectations import expecting, overriding
from lm_eval_legal.harness.patches import end_tokens
from lm_eval_legal.harness.reply_cache import key_all_by_model
from lm_eval_legal.harness.requests import LegalInstance
from lm_eval_legal.messages import LegalError, log, progress
from lm_eval_legal.protocol.model import Ending
from lm_eval_legal.protocol.tokens import PromptTokenizer

with expecting(extra="hf"):
    import llguidance.hf
    import torch
    import transformers
    from lm_eval.models.huggingface import HFLM
    from lm_eval.models.utils import handle_stop_sequences, normalize_gen_kwargs, postprocess_generated_text

    from lm_eval_legal.models.hf import decoding
    from lm_eval_legal.models.hf.rows import ConstrainedRow, Row
    from lm_eval_legal.models.hf.shared_prefix import can_share_prefix

# Generation settings that greedy decoding ignores, or that the shared path applies itself.
_UNDERSTOOD = {
    *("bos_token_id", "eos_token_id", "pad_token_id", "max_length", "max_new_tokens", "repetition_penalty"),
    *("do_sample", "temperature", "top_k", "top_p", "min_p", "typical_p"),
    *("use_cache", "cache_implementation", "output_attentions", "output_hidden_states"),
    *("transformers_version", "_from_model_config"),
}


@overriding
class LegalHFLM(HFLM):
    constrains_replies = True

    def __init__(self, pretrained: Any, **arguments: Any) -> None:
        super().__init__(pretrained, **arguments)
        self.arguments = {"pretrained": pretrained, **arguments}

    def _get_backend(self, config: Any, **options: Any) -> None:
        """Chooses the model's class, also for one that is listed only for images and text, such as `mistral3`."""
        kind = type(config)
        if (
            kind not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
            and kind in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
            and not config.is_encoder_decoder
        ):
            self.AUTO_MODEL_CLASS, options["backend"] = transformers.AutoModelForImageTextToText, "causal"
        super()._get_backend(config, **options)

    def set_cache_hook(self, cache_hook: Any) -> None:
        key_all_by_model(self, cache_hook)
        super().set_cache_hook(cache_hook)

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[str]:
        by_task: dict[str, list[Any]] = defaultdict(list)
        others: list[Any] = []
        for request in requests:
            (by_task[request.task_name] if self._decodes_itself(request) else others).append(request)
        replies = {}
        with tqdm(
            total=len(requests) - len(others), desc="Generating", disable=disable_tqdm or self.rank != 0
        ) as bar:
            for task_requests in by_task.values():
                for row in self._finished_rows(task_requests):
                    replies[id(row.request)] = self._reply(row)
                    self.cache_hook.add_partial("generate_until", row.request.args, replies[id(row.request)])
                    bar.update()
        stock = iter(super().generate_until(others, disable_tqdm) if others else [])
        return [replies[id(request)] if id(request) in replies else next(stock) for request in requests]

    def _decodes_itself(self, request: Any) -> bool:
        """Tells the requests that stock `hf` does not get. It gets other tasks, sampling and beams."""
        if not isinstance(request, LegalInstance):
            return False
        options = request.args[1]
        is_greedy = options.get("do_sample") is False and (options.get("num_beams") or 1) == 1
        return bool(request.constraint) or (is_greedy and "max_length" not in options)

    def _finished_rows(self, requests: Sequence[Any]) -> Iterator[Row]:
        options = normalize_gen_kwargs(requests[0].args[1], self.max_gen_toks)
        for own in ("until", "max_gen_toks", "max_length", "legal_constraint"):
            options.pop(own, None)
        tokenise = PromptTokenizer(
            lambda text: self.tok_batch_encode([text])[0][0].tolist(),
            [request.args[0] for request in requests],
        )
        rows = [
            self._row(request, np.array(tokenise(request.args[0]), np.int32))
            for request in progress(requests, "Tokenising")
        ]
        rows.sort(key=lambda row: -len(row.prompt))
        # 1 is the command line's default, not a wish; max_batch_size=1 asks for one row at a time.
        most_rows = self.batch_size if self.batch_size not in ("auto", 1) else self.max_batch_size or 64
        while rows:
            try:
                yield from self._decode(rows, most_rows, options)
                return
            except torch.OutOfMemoryError:
                if most_rows == 1:
                    raise
            most_rows = max(1, min(most_rows, len(rows)) // 2)
            log.warning(f"Out of memory; going on with {most_rows} rows at a time.")
            rows = [row for row in rows if not row.reported]
            for row in rows:
                row.restart()

    @torch.no_grad()
    def _decode(self, rows: Sequence[Row], most_rows: int, options: dict[str, Any]) -> Iterator[Row]:
        settings = self.model.generation_config.to_diff_dict() | options
        dtype = self.mixed_precision_dtype
        with torch.autocast(self.device.type, dtype=dtype, enabled=dtype is not None):
            if self._shares_prefix and all(
                value is None or name in _UNDERSTOOD for name, value in settings.items()
            ):
                finished = decoding.with_shared_prefix(
                    self.model, rows, most_rows, settings.get("repetition_penalty") or 1
                )
            else:
                log.info("This model or these settings cannot share a prefix; using the ordinary path.")
                finished = decoding.with_generate(self, rows, most_rows, options)
            for row in finished:
                row.reported = True
                yield row

    @cached_property
    def _shares_prefix(self) -> bool:
        return self.backend == "causal" and can_share_prefix(self.model)

    def _row(self, request: Any, prompt: np.ndarray) -> Row:
        options = request.args[1]
        # Stock `hf` counts an encoder's input into the length that it allows the decoder.
        limit = options["max_gen_toks"] + (len(prompt) - 1 if self.backend == "seq2seq" else 0)
        stops = handle_stop_sequences(list(filter(None, options["until"])), self._end_text)
        kind = (
            partial(ConstrainedRow, grammar_tokenizer=self._grammar_tokenizer) if request.constraint else Row
        )
        return kind(request, prompt, limit, stops, self._end_tokens, self.tokenizer)

    def _reply(self, row: Row) -> str:
        """Decodes a row's tokens as stock `hf` does."""
        if isinstance(row, ConstrainedRow):
            row.request.ending = Ending.FINISHED if row.reply.is_complete else Ending.AT_LIMIT
            return row.reply.text.rstrip()
        return postprocess_generated_text(self.tok_decode(row.tokens), row.stops, None)

    @cached_property
    def _end_text(self) -> str:
        return self.tok_decode(self.eot_token_id, skip_special_tokens=False)

    @cached_property
    def _end_tokens(self) -> list[int]:
        return end_tokens(self)

    @cached_property
    def _grammar_tokenizer(self) -> Any:
        try:
            return llguidance.hf.from_tokenizer(self.tokenizer, eos_token=self._end_tokens, slices=[])
        except ValueError as error:
            raise LegalError(
                f"legal_decoding=constrained cannot work with this tokenizer ({error}). Use legal_decoding=free."
            ) from None
