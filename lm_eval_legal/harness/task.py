"""The class that every task YAML names, and its checks of the harness's keys in that YAML."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from lm_eval_legal.catalog import load_task
from lm_eval_legal.harness.caller import Call, current_call
from lm_eval_legal.harness.evaluation import Evaluation
from lm_eval_legal.harness.expectations import expecting, overriding
from lm_eval_legal.harness.planning import Order
from lm_eval_legal.harness.requests import LegalInstance
from lm_eval_legal.messages import LegalError, log
from lm_eval_legal.protocol.asking import Ranks
from lm_eval_legal.protocol.identity import public_arguments, without_secrets
from lm_eval_legal.protocol.plan import check_generation
from lm_eval_legal.protocol.prompts import ChatMode, plain_text
from lm_eval_legal.protocol.record import Doc, logged_doc, score_doc
from lm_eval_legal.protocol.settings import is_own_key
from lm_eval_legal.protocol.task import Scores
from lm_eval_legal.scoring.metrics import AGGREGATIONS, LOWER_IS_BETTER

with expecting():
    from lm_eval.api.task import ConfigurableTask
    from lm_eval.config.task import TaskConfig
    from lm_eval.evaluator_utils import get_sample_size, print_writeout
_OWN_PROMPT = "Put your own instruction and cue in a file, and name it with legal_prompt."
_OWN_DATA = "Point at other documents or labels with legal_data_dir or legal_source."
_OWN_EXAMPLES = "Choose examples with --num_fewshot, legal_example_seed and legal_example_chars."
_OWN_READING = "Log the replies, read them your way, and give the answers to lm_eval_legal.score."
# The pack builds prompts and reads replies itself, so it would ignore these. Each has the way to do its job.
_REFUSED_KEYS = {
    "description": f"{_OWN_PROMPT} For a system turn, use --system_instruction.",
    **dict.fromkeys(
        ("doc_to_text", "use_prompt", "gen_prefix", "fewshot_delimiter", "target_delimiter"), _OWN_PROMPT
    ),
    **dict.fromkeys(("doc_to_target", "doc_to_choice", "custom_dataset", "dataset_kwargs"), _OWN_DATA),
    **dict.fromkeys(("fewshot_config", "fewshot_split"), _OWN_EXAMPLES),
    **dict.fromkeys(("process_results", "filter_list"), _OWN_READING),
    "process_docs": "Change texts with legal_max_chars or legal_mask, and choose them with legal_keep or --samples.",
    "test_split": "Choose the split with legal_split.",
    "repeats": "To see how much a score varies, run it with several values of legal_example_seed or legal_prompt.",
    "output_type": "To allow only labels, or to rank them, set legal_decoding to constrained or likelihood.",
}
# The values that change nothing.
_NEUTRAL_VALUES = {
    "repeats": 1,
    "output_type": "generate_until",
    "fewshot_delimiter": "\n\n",
    "target_delimiter": " ",
}
# A score can't be read without these, so every task reports them.
_ALWAYS_REPORTED = ("truncated", "failed")


class _Docs(list[Doc]):
    """The harness asks its documents for their `features`."""

    features = dict.fromkeys(("id", "text", "gold", "cut", "digest"))


@overriding
class LegalTask(ConfigurableTask):
    def __init__(self, config: dict[str, Any]) -> None:
        name = config["task"]
        _check_types(name, config)
        metadata = config.get("metadata") or {}
        self.task = load_task(config)
        _refuse_ignored_keys(name, config, self.task.origin.split)
        log.info(f"{name}: loaded {len(self.task.documents):,} documents")
        self._docs: dict[int, _Docs] = {}
        self._evaluation: Evaluation | None = None
        self._generates_itself = False
        # The harness copies --model_args into the metadata, keys and all.
        others = {key: value for key, value in metadata.items() if not is_own_key(key)}
        self._hints = {key: value for key, value in without_secrets(others).items() if key != "config_source"}
        settings = {key: value for key, value in metadata.items() if is_own_key(key)}
        own = {
            "metadata": without_secrets(others) | settings | {"version": self.task.version},
            "metric_list": _metric_list(name, config.get("metric_list"), self.task.metrics),
            "generation_kwargs": {"until": [], "do_sample": False, **(config.get("generation_kwargs") or {})},
            "dataset_path": config.get("dataset_path") or self.task.benchmark.source,
            "test_split": self.task.origin.split,
            # Keeps the harness from looking the metrics up in its own registry.
            "process_results": "LegalTask.process_results",
        }
        with expecting():
            known = {key.name for key in fields(TaskConfig)}
            super().__init__(config={key: value for key, value in config.items() if key in known} | own)
            self._metric_fn_list.keys()  # Read now, lest it fail only after generation.

    def download(self, *args: Any, **kwargs: Any) -> None:
        """Does nothing, since the data is loaded already."""

    def fewshot_docs(self) -> None:
        """Gives nothing. The examples are fixed, so the harness needs no sampler."""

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
        """Plans the task. It never uses the request cache, whose key leaves out the data and the window."""
        template = chat_template if apply_chat_template else None
        mode = ChatMode(bool(template), fewshot_as_multiturn, system_instruction or None)
        call = current_call() or Call(getattr(chat_template, "__self__", None))
        ours = [task for task in call.tasks.values() if isinstance(task, LegalTask)]
        if orders := self._orders(call, ours, limit, samples):
            evaluation = Evaluation(
                call, list(orders.values()), mode, template, self._hints, Ranks(rank, world_size)
            )
            for task in orders:
                task._evaluation, task._generates_itself = evaluation, task in ours
                task._drop_model_args(call)
                task._sign()
        assert self._evaluation
        plan = self._evaluation.plans[self.task_name]
        # A caller other than `evaluate` sends the requests itself.
        if self.task.by_likelihood and not self._generates_itself:
            raise LegalError(
                f"{self.task_name} asks for likelihoods. Run it with `evaluate` or `simple_evaluate`."
            )
        indices = range(rank, len(plan.documents), world_size)[: 1 if self._generates_itself else None]
        self._instances = [LegalInstance.of(plan.request(index, plan.first_room)) for index in indices]
        if self._generates_itself:
            if call.write_out:
                print_writeout(self)
            self._instances = []

    def _orders(
        self, call: Call, ours: "Sequence[LegalTask]", limit: int | None, samples: list[int] | None
    ) -> "dict[LegalTask, Order]":
        """Collects the orders of all legal tasks if this is the run's first, which plans for them all."""
        if self not in ours:
            return {self: self._order(limit, samples)}
        if self is not ours[0]:
            return {}
        with expecting():
            limits = [get_sample_size(task, call.limit) for task in ours]
        return {
            task: task._order(size, (call.samples or {}).get(task.task_name))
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

    def _drop_model_args(self, call: Call) -> None:
        """Keeps only those that name the model in the metadata. Any other may be a key, whatever its name."""
        given = call.model_args or {}
        private = {key for key in given if not is_own_key(key)} - public_arguments(given).keys()
        self.config.metadata = {
            key: value for key, value in self.config.metadata.items() if key not in private
        }

    def _sign(self) -> None:
        assert self._evaluation
        self.config.metadata |= self._evaluation.records[self.task_name].as_metadata()

    def apply_filters(self) -> None:
        """Generates the replies. The harness calls this once the other tasks have theirs."""
        if not self._evaluation or not self._generates_itself:
            super().apply_filters()
            return
        self._evaluation.generate()
        self._instances = self._evaluation.answered[self.task_name]
        self._sign()

    def doc_iterator(self, **subset: Any) -> Iterator[tuple[int, Doc]]:
        """Yields the documents as the model read them, once there are requests."""
        if not getattr(self, "_instances", None):
            return super().doc_iterator(**subset)
        return ((one.doc_id, dict(one.doc)) for one in self._instances)

    def process_results(self, doc: Doc, results: Sequence[str]) -> Scores:
        known = self._evaluation.scores.get(self.task_name, {}) if self._evaluation else {}
        scores = known.pop(doc["id"]) if doc["id"] in known else score_doc(self.task.scorer, doc, results[0])
        return {metric: 0 if metric == "bypass" else scores[metric] for metric in self._metric_fn_list}

    def dump_config(self) -> dict[str, Any]:
        """Gives the config for the results. The harness asks for it once all replies are scored."""
        if not (evaluation := self._evaluation):
            return super().dump_config()
        if self.task_name == list(evaluation.plans)[-1]:
            evaluation.conclude()
        return super().dump_config() | {"generation_kwargs": evaluation.plans[self.task_name].generation}


def _refuse_ignored_keys(name: str, config: Mapping[str, Any], split: str) -> None:
    for key, way in _REFUSED_KEYS.items():
        if config.get(key) and config[key] != (_NEUTRAL_VALUES | {"test_split": split}).get(key):
            raise LegalError(f"{name} builds its own prompts and scores, so {key} cannot be set. {way}")


def _check_types(name: str, config: Mapping[str, Any]) -> None:
    for key in ("metadata", "generation_kwargs"):
        if not isinstance(config.get(key) or {}, dict):
            raise LegalError(f"{key} of {name} must map names to values, but it is {config[key]!r}.")
    check_generation(config.get("generation_kwargs") or {})
    shots = config.get("num_fewshot") or 0
    if not isinstance(shots, int) or shots < 0:
        raise LegalError(f"num_fewshot of {name} cannot be {shots!r}. Use a whole number from 0.")


def _metric_list(name: str, given: Any, known: Sequence[str]) -> list[dict[str, Any]]:
    """Gives the task's `metric_list`, checked and with every field filled in. Without one, all metrics."""
    if given is None:
        given = [{"metric": metric} for metric in known]
    is_list = isinstance(given, list) and bool(given)
    if not is_list or not all(isinstance(entry, dict) and "metric" in entry for entry in given):
        raise LegalError(
            f"metric_list of {name} must be a list of entries like {{metric: {known[0]}}}, but it is {given!r}."
        )
    for entry in given:
        metric = entry["metric"]
        if metric not in known:
            raise LegalError(f"{name} has no metric {metric!r}. Its metrics are {', '.join(known)}.")
        own = _entry(metric)["aggregation"]
        aggregation = entry.get("aggregation", own)
        if getattr(aggregation, "__name__", aggregation) != getattr(own, "__name__", own):
            raise LegalError(
                f"Another aggregation would change what {metric} means in {name}. Remove it from metric_list."
            )
    always = [metric for metric in _ALWAYS_REPORTED if metric in known]
    return list(map(_entry, dict.fromkeys([*(entry["metric"] for entry in given), *always])))


def _entry(metric: str) -> dict[str, Any]:
    return {
        "metric": metric,
        "aggregation": AGGREGATIONS.get(metric, "mean"),
        "higher_is_better": metric not in LOWER_IS_BETTER,
    }
