"""The class that every task YAML names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from typing import Any

from lm_eval_legal.files import cannot_read
from lm_eval_legal.harness import stock
from lm_eval_legal.harness.backend import training_note
from lm_eval_legal.harness.expectations import expecting, overriding
from lm_eval_legal.harness.planning import Order, plan_all
from lm_eval_legal.harness.reply_cache import key_requests_by_model
from lm_eval_legal.harness.requests import LegalInstance
from lm_eval_legal.harness.run import Run, current_run
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.progress import progress
from lm_eval_legal.protocol.prompts import ChatMode, plain_text
from lm_eval_legal.protocol.settings import Settings, is_own_key
from lm_eval_legal.tasks.kinds import load_task, make_scorer
from lm_eval_legal.tasks.plan import Plan
from lm_eval_legal.tasks.record import Doc, logged_doc, run_record, score_doc
from lm_eval_legal.tasks.spec import TaskSpec

with expecting():
    from lm_eval.api.task import ConfigurableTask
    from lm_eval.config.task import TaskConfig
    from lm_eval.evaluator_utils import get_sample_size

# The pack builds prompts and picks documents itself, so these would be ignored without a word.
_UNSUPPORTED_KEYS = (
    *("description", "doc_to_text", "doc_to_target", "doc_to_choice", "gen_prefix", "use_prompt"),
    *("process_docs", "process_results", "fewshot_config", "fewshot_split"),
    *("custom_dataset", "dataset_kwargs"),
)


class _Docs(list[Doc]):
    """The harness asks its documents for their `features`."""

    features = dict.fromkeys(("id", "text", "gold", "cut", "digest"))


@overriding
class LegalTask(ConfigurableTask):
    def __init__(self, config: dict[str, Any]) -> None:
        spec = TaskSpec.from_config(config)
        if ignored := [key for key in _UNSUPPORTED_KEYS if config.get(key)]:
            raise LegalError(
                f"{spec.name} builds its own prompts, so {', '.join(ignored)} cannot be set. "
                "Use --system_instruction or the legal_* settings."
            )
        metadata = config.get("metadata") or {}
        try:
            self.task = load_task(spec, Settings.from_metadata(metadata))
        except OSError as error:
            raise cannot_read(error) from None
        log.info(f"{spec.name}: loaded {len(self.task.documents):,} documents")
        self.scorer = make_scorer(spec, self.task.labels, self.task.template.instruction)
        self._plan: Plan | None = None
        self._docs: dict[int, _Docs] = {}
        self._release_model: Callable[[], None] = lambda: None
        own = {
            "metadata": metadata | {"version": self.task.version},
            "generation_kwargs": {"until": [], "do_sample": False, **(config.get("generation_kwargs") or {})},
            "test_split": self.task.split,
            # Keeps the harness from looking the metrics up in its own registry.
            "process_results": "LegalTask.process_results",
        }
        with expecting():
            known = {key.name for key in fields(TaskConfig)}
            super().__init__(config={key: value for key, value in config.items() if key in known} | own)
            self._metric_fn_list.keys()  # Read now, lest it fail only after generation.

    def download(self, *args: Any, **kwargs: Any) -> None:
        """The data is loaded already."""

    def fewshot_docs(self) -> None:
        """The examples are fixed, so the harness needs no sampler."""

    @property
    def _shots(self) -> int:
        return self.config.num_fewshot or 0

    def test_docs(self) -> _Docs:
        if self._shots not in self._docs:
            task = self.task
            documents = task.scored_beside(self._shots)
            self._docs[self._shots] = _Docs(
                logged_doc(one, one.text, one.length > task.max_chars) for one in documents
            )
        return self._docs[self._shots]

    def doc_to_text(self, doc: Doc, doc_to_text: object = None) -> str:
        return plain_text(self.task.template.messages([], doc["text"], ChatMode()))

    def doc_to_target(self, doc: Doc, doc_to_target: object = None) -> str:
        return self.task.answer(doc["gold"])

    def build_all_requests(
        self,
        *,
        limit: int | None = None,
        samples: list[int] | None = None,
        rank: int = 0,
        world_size: int = 1,
        system_instruction: str | None = None,
        apply_chat_template: bool = False,
        fewshot_as_multiturn: bool = False,
        chat_template: Callable[..., Any] | None = None,
        **request_cache_options: Any,
    ) -> None:
        """Never uses the request cache, whose key leaves out the data, the settings and the window."""
        template = chat_template if apply_chat_template else None
        mode = ChatMode(bool(template), fewshot_as_multiturn, system_instruction or None)
        run = current_run() or Run(getattr(chat_template, "__self__", None))
        # The command line copies --model_args there, including those that a back end ignores.
        model_args = {key: value for key, value in self.config.metadata.items() if not is_own_key(key)}
        ours = [task for task in run.tasks.values() if isinstance(task, LegalTask)]
        if orders := self._orders(run, ours, limit, samples):
            plans = plan_all(run.lm, model_args, mode, template, list(orders.values()))
            for task, plan in zip(progress(orders, "Signing tasks"), plans, strict=True):
                task._adopt(run.lm, plan)
        assert self._plan
        if len(self._plan.documents) < world_size:
            raise LegalError(
                f"{self.task_name} has {len(self._plan.documents)} documents for {world_size} processes. "
                "Raise --limit or use fewer processes."
            )
        log.info(f"{self.task_name}: building requests")
        self._instances = [
            self._request(self._plan, index)
            for index in progress(range(rank, len(self._plan.documents), world_size), self.task_name)
        ]
        if self in ours[-1:]:
            with expecting():
                key_requests_by_model(run.lm, model_args, (one for task in ours for one in task._instances))
                self._release_model = stock.adapt(run.lm)

    def _orders(
        self, run: Run, ours: "Sequence[LegalTask]", limit: int | None, samples: list[int] | None
    ) -> "dict[LegalTask, Order]":
        """The first legal task of a run plans for them all."""
        if self not in ours:
            return {self: self._order(limit, samples)}
        if self is not ours[0]:
            return {}
        with expecting():
            limits = [get_sample_size(task, run.limit) for task in ours]
        return {
            task: task._order(size, (run.samples or {}).get(task.task_name))
            for task, size in zip(ours, limits, strict=True)
        }

    def _order(self, limit: int | None, samples: list[int] | None) -> Order:
        documents = self.task.scored_beside(self._shots)
        if held := len(self.task.documents) - len(documents):
            log.warning(f"{self.task_name}: {held} documents serve as examples and are not scored.")
        if samples and (
            len(set(samples)) < len(samples) or not all(0 <= i < len(documents) for i in samples)
        ):
            raise LegalError(
                f"--samples for {self.task_name} must be distinct numbers from 0 to {len(documents) - 1}."
            )
        documents = [documents[index] for index in samples] if samples else documents[: limit or None]
        if not documents:
            raise LegalError(f"{self.task_name} has no documents left to score. Lower --num_fewshot.")
        return Order(self.task, documents, self._shots, self.config.generation_kwargs)

    def _adopt(self, lm: Any, plan: Plan) -> None:
        self._plan = plan
        self.config.metadata |= {
            "legal_signature": str(plan.signature()),
            "legal_run": run_record(self.task, plan.documents, plan.fertility(), training_note(lm)),
        }

    def _request(self, plan: Plan, index: int) -> LegalInstance:
        document, chars = plan.documents[index], plan.budgets.document_chars[index]
        text = plan.shown(document, chars)
        return LegalInstance(
            request_type="generate_until",
            doc=logged_doc(document, text, plan.is_cut(document, text, chars)),
            arguments=(plan.prompt(text), plan.generation_for(document)),
            idx=0,
            metadata=(self.task_name, index, self.config.repeats),
            constraint=plan.constraint_for(document),
            names=self.task.labels,
        )

    def doc_iterator(self, **subset: Any) -> Iterator[tuple[int, Doc]]:
        """Once requests are built, the documents as the model read them."""
        if not getattr(self, "_instances", None):
            return super().doc_iterator(**subset)
        log.info(f"{self.task_name}: scoring")
        return ((one.doc_id, dict(one.doc)) for one in progress(self._instances, self.task_name))

    def apply_filters(self) -> None:
        self._release_model()
        super().apply_filters()
        assert self._plan
        for request in self._instances:
            for name, reply in request.filtered_resps.items():
                request.filtered_resps[name] = self._plan.mark_unfinished(reply or "")

    def process_results(self, doc: Doc, results: Sequence[str]) -> dict[str, object]:
        scores = {**score_doc(self.scorer, doc, results[0]), "bypass": 0}
        return {metric: scores[metric] for metric in self._metric_fn_list}

    def dump_config(self) -> dict[str, Any]:
        return super().dump_config() | ({"generation_kwargs": self._plan.generation} if self._plan else {})
