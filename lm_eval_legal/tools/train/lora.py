"""`lora`: a causal model tuned on the prompts that the pack will evaluate it with."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import torch
from accelerate.utils import gather_object
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, DataCollatorForSeq2Seq, Trainer, set_seed

from lm_eval_legal.messages import LegalError, progress
from lm_eval_legal.multieurlex.task import RankingTask
from lm_eval_legal.protocol.documents import Document
from lm_eval_legal.protocol.fitting import DoesNotFitError
from lm_eval_legal.protocol.model import ModelView
from lm_eval_legal.protocol.plan import Plan, Request
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.protocol.settings import Settings, TaskSpec
from lm_eval_legal.protocol.tokens import Tokens
from lm_eval_legal.tools.train import loop
from lm_eval_legal.tools.train.data import Data

_IGNORED = -100


class _Prompted(NamedTuple):
    plan: Plan
    place: int

    @property
    def law(self) -> Document:
        return self.plan.documents[self.place]

    @property
    def request(self) -> Request:
        return self.plan.request(self.place)


class _Tuning:
    """A model that has a chat template is tuned with it."""

    def __init__(self, data: Data, model: Any, tokenizer: Any) -> None:
        self.data, self.model, self.tokenizer = data, model, tokenizer
        tokens = Tokens(tokenizer, {"enable_thinking": False})
        self.chat, self.encode = tokens.has_template, tokens.encode
        window = data.options.max_length or model.config.get_text_config().max_position_embeddings
        self.view = ModelView.of_tokens(tokens, self.chat, window)

    def prompted(self, laws_by_language: dict[str, list[Document]]) -> list[_Prompted]:
        options, examples = self.data.options, list[_Prompted]()
        settings = Settings(data_dir=self.data.data_dir, split="dev", max_chars=options.max_chars)
        for language, laws in laws_by_language.items():
            task = RankingTask(TaskSpec(f"{options.level} in {language}", options.level, language), settings)
            try:
                plan = Plan(task, laws, 0, ChatMode(self.chat), self.view, {})
            except DoesNotFitError as error:
                raise LegalError(
                    f"{task.spec.name} {error}. Raise --max-length or choose a lower --level."
                ) from None
            examples += [_Prompted(plan, place) for place in range(len(laws))]
        return examples

    def batch(self, examples: Sequence[_Prompted]) -> Any:
        rows = []
        for example in examples:
            request = example.request
            task, prompt = example.plan.task, request.prompt
            # Gold has no order. Frequent labels first is the ranking that is right most often.
            answer = task.answer(sorted(example.law.gold, key=lambda label: -self.data.label_counts[label]))
            whole = self.encode(
                prompt + (answer if self.chat else answer.removeprefix(task.template.opening))
            )
            whole.append(self.tokenizer.eos_token_id)
            given = len(self.encode(prompt))
            end = given + request.limit
            rows.append({"input_ids": whole[:end], "labels": [_IGNORED] * given + whole[given:end]})
        return DataCollatorForSeq2Seq(self.tokenizer)(rows)

    @torch.no_grad()
    def mrp(self, example: _Prompted) -> float:
        request = example.request
        prompt = torch.tensor([self.encode(request.prompt)], device=self.model.device)

        def reply_of(tokens: torch.Tensor) -> str:
            return self.tokenizer.decode(tokens[0, prompt.shape[1] :], skip_special_tokens=True)

        def has_stopped(tokens: torch.Tensor, *_: Any) -> bool:
            return any(stop in reply_of(tokens) for stop in request.generation["until"])

        output = self.model.generate(
            input_ids=prompt,
            attention_mask=torch.ones_like(prompt),
            do_sample=False,
            max_new_tokens=request.limit,
            stopping_criteria=[has_stopped],
            pad_token_id=self.tokenizer.pad_token_id,
        )
        return example.plan.task.scorer.score(reply_of(output), example.law.gold, request.text)["mrp"]


def train(data: Data, out: Path, checkpoints: Path) -> float:
    """Gives the mRP on `dev`."""
    set_seed(data.options.seed)
    tokenizer = AutoTokenizer.from_pretrained(data.options.model, padding_side="right")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    base = AutoModelForCausalLM.from_pretrained(
        data.options.model, dtype="auto" if torch.cuda.is_available() else torch.float32
    )
    # Level-3 prompts are thousands of tokens long.
    base.activation_checkpointing_enable()
    model = get_peft_model(
        base, LoraConfig(task_type="CAUSAL_LM", r=16, lora_alpha=64, target_modules="all-linear")
    )
    tuning = _Tuning(data, model, tokenizer)
    dev = tuning.prompted(data.dev_by_language)

    class GeneratingTrainer(Trainer):
        def evaluate(self, *_: Any, **__: Any) -> dict[str, float]:
            model.eval()
            share = dev[self.args.process_index :: self.args.world_size]
            scores = gather_object([tuning.mrp(example) for example in progress(share, "dev")])
            metrics = {"eval_mrp": fmean(scores)}
            self.log(metrics)
            self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
            return metrics

    examples = tuning.prompted(data.train_by_language)
    trainer = loop.fit(
        GeneratingTrainer,
        data.options,
        checkpoints,
        examples,
        model=model,
        eval_dataset=dev,
        data_collator=tuning.batch,
    )
    if trainer.is_world_process_zero():
        model.save_pretrained(out)
        tokenizer.save_pretrained(out)
    return trainer.state.best_metric
