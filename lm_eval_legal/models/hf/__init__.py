"""`--model legal-hf`: the harness's `hf`, with each task's shared prefix computed once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from tqdm import tqdm

from lm_eval_legal.harness.expectations import expecting, overriding
from lm_eval_legal.harness.patches import end_tokens
from lm_eval_legal.harness.reply_cache import key_all_by_model
from lm_eval_legal.harness.requests import LabelSearcher, LegalInstance
from lm_eval_legal.messages import LegalError, log, progress
from lm_eval_legal.protocol.model import Ending, Likelihoods
from lm_eval_legal.protocol.tokens import PromptTokenizer

with expecting(extra="hf"):
    import torch
    import transformers
    from lm_eval.models.huggingface import HFLM
    from lm_eval.models.utils import handle_stop_sequences, postprocess_generated_text

    from lm_eval_legal.models.hf import decoding
    from lm_eval_legal.models.hf.model_cache import Sharing, sharing_of
    from lm_eval_legal.models.hf.rows import ConstrainedRow, FreeRow, Row, SearchRow, Vocabulary
    from lm_eval_legal.models.hf.shared_prefix import can_pack

# Generation settings that greedy decoding ignores, or that the rows apply themselves.
_UNDERSTOOD = {
    *("until", "max_gen_toks", "legal_constraint", "repetition_penalty"),
    *("do_sample", "num_beams", "temperature", "top_k", "top_p", "min_p", "typical_p", "use_cache"),
}


@overriding
class LegalHFLM(HFLM, LabelSearcher):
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
        replies = {}
        for row in self._finished_rows(list(filter(self._decodes_itself, requests)), "Generating"):
            replies[id(row.request)] = self._reply(row)
            self.cache_hook.add_partial("generate_until", row.request.args, replies[id(row.request)])
        others = [request for request in requests if id(request) not in replies]
        stock = iter(super().generate_until(others, disable_tqdm) if others else [])
        return [replies[id(request)] if id(request) in replies else next(stock) for request in requests]

    def search_labels(self, requests: Sequence[LegalInstance]) -> Iterator[tuple[int, Likelihoods]]:
        numbers = {id(request): number for number, request in enumerate(requests)}
        for row in self._finished_rows(requests, "Ranking labels"):
            assert isinstance(row, SearchRow)
            yield numbers[id(row.request)], row.search.result()

    def _decodes_itself(self, request: Any) -> bool:
        """Tells the requests that stock `hf` does not get. It gets other tasks, sampling, beams and rare arguments."""
        if not isinstance(request, LegalInstance):
            return False
        options = request.args[1]
        unknown = sorted(
            name for name, value in options.items() if value is not None and name not in _UNDERSTOOD
        )
        if unknown and request.constraint:
            raise LegalError(
                f"legal_decoding=constrained cannot apply {unknown[0]}. Leave it out of --gen_kwargs."
            )
        is_greedy = options.get("do_sample") is False and (options.get("num_beams") or 1) == 1
        return bool(request.constraint) or (is_greedy and not unknown)

    def _finished_rows(self, requests: Sequence[Any], what: str) -> Iterator[Row]:
        """Yields the rows as they finish, task by task. A free row that can share nothing is left to stock `hf`."""
        by_task = defaultdict(list)
        for request in requests:
            by_task[request.task_name].append(request)
        with tqdm(total=len(requests), desc=what, disable=not requests or self.rank != 0) as bar:
            for own in by_task.values():
                tokenise = PromptTokenizer(own[0].tokens.encode, [request.args[0] for request in own])
                rows = [
                    self._row(request, tokenise(request.args[0])) for request in progress(own, "Tokenising")
                ]
                rows = sorted(filter(self._gains, rows), key=lambda row: -len(row.prompt))
                for row in self._within_memory(rows, own[0].args[1].get("repetition_penalty") or 1):
                    yield row
                    bar.update()

    def _gains(self, row: Row) -> bool:
        if not isinstance(row, FreeRow) or self._can_pack:
            return True
        return decoding.manner_of(self.model, self._sharing, row)[0] is not Sharing.NONE

    def _within_memory(self, rows: list[Row], penalty: float) -> Iterator[Row]:
        # 1 is the command line's default, not a wish; max_batch_size=1 asks for one row at a time.
        most_rows = self.batch_size if self.batch_size not in ("auto", 1) else self.max_batch_size or 64
        # A task with one label needs no model.
        yield from (row for row in rows if row.done)
        rows = [row for row in rows if not row.done]
        while rows:
            try:
                yield from self._decode(rows, most_rows, penalty)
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
    def _decode(self, rows: Sequence[Row], most_rows: int, penalty: float) -> Iterator[Row]:
        with self._autocast():
            if self._can_pack:
                finished = decoding.packed(self.model, rows, most_rows, penalty)
            else:
                finished = decoding.on_model_cache(self.model, self._sharing, rows, most_rows, penalty)
            for row in finished:
                row.reported = True
                yield row

    def _autocast(self) -> Any:
        dtype = self.mixed_precision_dtype
        return torch.autocast(self.device.type, dtype=dtype, enabled=dtype is not None)

    @cached_property
    def _can_pack(self) -> bool:
        with torch.no_grad(), self._autocast():
            return self.backend == "causal" and can_pack(self.model)

    @cached_property
    def _sharing(self) -> Sharing:
        with torch.no_grad(), self._autocast():
            if not (sharing := sharing_of(self.model)):
                log.warning("This model's cache cannot be shared, so each prompt is read whole.")
        return sharing

    def _row(self, request: Any, ids: list[int]) -> Row:
        if self.backend == "seq2seq":
            # A row's first feed is the last token of its prompt, which here is the decoder's first.
            ids = [*ids, self.model.generation_config.decoder_start_token_id]
        prompt, options = np.array(ids, np.int32), request.args[1]
        if request.candidates:
            return SearchRow(request, prompt)
        if request.constraint:
            return ConstrainedRow(request, prompt, options["max_gen_toks"], self._vocabulary)
        stops = handle_stop_sequences(list(filter(None, options["until"])), self._end_text)
        return FreeRow(request, prompt, options["max_gen_toks"], self._vocabulary, stops=stops)

    def _reply(self, row: Row) -> str:
        """Decodes a row's tokens as stock `hf` does."""
        if isinstance(row, ConstrainedRow):
            row.request.ending = Ending.FINISHED if row.reply.is_complete else Ending.AT_LIMIT
            return row.reply.text.rstrip()
        assert isinstance(row, FreeRow)
        return postprocess_generated_text(self.tok_decode(row.tokens), row.stops, None)

    @cached_property
    def _end_text(self) -> str:
        return self.tok_decode(self.eot_token_id, skip_special_tokens=False)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        breaks = (self.tokenizer.encode(f"a{text}", add_special_tokens=False)[-1] for text in ("\n", "\n\n"))
        line_ends = {token for token in breaks if "\n" in self.tokenizer.decode([token])}
        return Vocabulary(self.tokenizer, end_tokens(self), line_ends)
