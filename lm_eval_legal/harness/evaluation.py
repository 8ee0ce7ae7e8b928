"""The legal tasks of one run, from their plans to their summary.

The harness sends each request once, and passes on only a reply's text. The pack needs more than that, so it
shows the harness no requests and asks the model itself, when the harness turns to the first legal task's replies.
"""

import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from lm_eval_legal import catalog
from lm_eval_legal.harness import patches
from lm_eval_legal.harness.backend import Engine, describe, split_cache
from lm_eval_legal.harness.caller import Call, command_lifetime
from lm_eval_legal.harness.expectations import expecting
from lm_eval_legal.harness.planning import Order, plan_all
from lm_eval_legal.harness.reply_cache import ReplyCache, identity_of
from lm_eval_legal.harness.requests import LegalInstance
from lm_eval_legal.harness.sending import Sender
from lm_eval_legal.harness.server import Server
from lm_eval_legal.harness.server_facts import ServerFacts
from lm_eval_legal.harness.summary import Outcome, summary
from lm_eval_legal.messages import LegalError, log, progress
from lm_eval_legal.protocol.asking import Asker, Place, Ranks
from lm_eval_legal.protocol.likelihood import logged
from lm_eval_legal.protocol.observing import Observation
from lm_eval_legal.protocol.plan import Plan
from lm_eval_legal.protocol.prompts import ChatMode
from lm_eval_legal.protocol.record import Record, Training, score_doc, with_doc_metrics
from lm_eval_legal.scoring.metrics import BPB
from lm_eval_legal.scoring.statistics import error_of_mean


class Evaluation:
    """Plans, asks and scores. `hints` are a ready model object's arguments, as a task's metadata has them."""

    def __init__(
        self,
        call: Call,
        orders: Sequence[Order],
        mode: ChatMode,
        chat_template: Callable[..., Any] | None,
        hints: Mapping[str, Any],
        ranks: Ranks,
    ) -> None:
        self._call = call
        with expecting():
            lm, self._store = split_cache(call.lm)
            is_named = call.model_args is not None
            self._backend = describe(lm, call.model_args or hints, is_named, self._store is not None)
        self._ranks = ranks._replace(share=partial(_share, lm)) if ranks.size > 1 else ranks
        self._facts = ServerFacts(self._backend) if self._backend.engine is Engine.SERVER else None
        plans = plan_all(self._backend, self._facts, mode, chat_template, orders)
        self.plans = {plan.task.spec.name: plan for plan in plans}
        for name, plan in self.plans.items():
            if len(plan.documents) < ranks.size:
                raise LegalError(
                    f"{name} has {len(plan.documents)} documents for {ranks.size} processes. "
                    "Raise --limit or use fewer processes."
                )
        self._identity = identity_of(self._backend)
        note = self._backend.training_note
        training = note and Training(note.level, note.languages, note.label_counts)
        self.records = {
            name: Record.of(
                plan.task,
                plan.documents,
                plan.protocol(),
                model=self._identity,
                fertility=plan.fertility(),
                training=training,
                choices=plan.choices(),
            )
            for name, plan in progress(self.plans.items(), "Signing tasks")
        }
        # This process's requests with their replies, and their scores by document id.
        self.answered: dict[str, list[LegalInstance]] = {}
        self.scores: dict[str, dict[str, dict[str, Any]]] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._is_concluded = False

    def generate(self) -> None:
        """Asks the model about the documents of all tasks, the first time that it is called."""
        if self.answered:
            return
        backend = self._backend
        server = Server(backend, self._facts) if self._facts else None
        sender = Sender(backend, server, ReplyCache(self._store, backend, self._identity))
        asker = Asker(list(self.plans.values()), sender.send, self._ranks)
        log.info(f"Asking about {sum(len(plan.documents) for plan in self.plans.values()):,} legal documents")
        asker.ask_all(few_first=not backend.reloads_for_each_call)
        for number, (name, plan) in enumerate(progress(self.plans.items(), "Scoring tasks")):
            self.records[name] = msgspec.structs.replace(
                self.records[name],
                protocol=plan.protocol(asker.usage(number)),
                cost=sender.meter.cost(name, self._ranks.share),
            )
            indices = range(self._ranks.rank, len(plan.documents), self._ranks.size)
            self._score(plan, [asker.seen.pop(Place(number, index)) for index in indices])

    def _score(self, plan: Plan, observations: Sequence[Observation]) -> None:
        name = plan.task.spec.name
        self.answered[name], self.scores[name] = [], {}
        for seen in progress(observations, name):
            instance = LegalInstance.of(seen.request)
            if seen.reply.likelihoods:
                ranking, added = logged(seen.request, seen.reply.likelihoods)
                instance.doc |= added
                instance.resps, instance.filtered_resps = [ranking], {"none": ranking}
                scores = score_doc(plan.task.scorer, instance.doc, ranking)
            else:
                instance.doc |= {"at_limit": seen.is_at_limit, "failed": seen.has_failed}
                # As on a stock back end, `think_end_token` removes the reasoning from the log.
                instance.resps = [seen.scored if seen.closer and plan.model.cues.closer else seen.reply.text]
                instance.filtered_resps = {"none": seen.scored}
                scores = with_doc_metrics(seen.scores, instance.doc)
            self.answered[name].append(instance)
            self.scores[name][instance.doc["id"]] = scores
        own = [
            (one.doc["id"], self.scores[name][one.doc["id"]], one.doc.get("answer"), seen.reply.error)
            for one, seen in zip(self.answered[name], observations, strict=True)
        ]
        everyones = self._ranks.share(own)
        self._outcomes[name] = Outcome(
            plan=plan,
            record=self.records[name],
            units=[plan.task.unit(plan.task.spec, document) for document, *_ in everyones],
            scores=[scores for _, scores, _, _ in everyones],
            answers=[answer or [None] for _, _, answer, _ in everyones],
            errors=[error for *_, error in everyones if error],
        )

    def conclude(self) -> None:
        """Corrects the errors of the groups, which the harness works out next, and prepares the summary."""
        if not self._outcomes or self._is_concluded:
            return
        self._is_concluded, members = True, {}
        with expecting():
            for group in self._call.groups.values():
                names = [task.task_name for task in group.get_all_tasks()]
                if group.aggregate_metric_list and not self._outcomes.keys().isdisjoint(names):
                    members[group.name] = [name for name in names if name in self._outcomes]
                    correct = partial(self._correct_errors, group, names)
                    patches.correct_group(group, self._metrics_of(group, names), correct)
        if not any("bypass" in getattr(task, "_metric_fn_list", ()) for task in self._call.tasks.values()):
            _show(summary(self._outcomes, members, is_cached=self._store is not None))

    def _metrics_of(self, group: Any, names: Sequence[str]) -> list[Any]:
        """Gives a group's metrics. For one of the pack's, they follow the decoding: `bpb` comes, and `f1` goes."""
        declared = list(group.aggregate_metric_list)
        tasks = [self.plans[name].task for name in names if name in self.plans]
        if group.name not in catalog.index() or not any(task.by_likelihood for task in tasks):
            return declared
        by_name = {entry.metric: entry for entry in [*declared, replace(declared[0], metric=BPB)]}
        return [entry for name, entry in by_name.items() if any(name in task.metrics for task in tasks)]

    def _correct_errors(self, group: Any, names: Sequence[str], scores: dict[str, Any], by_task: Any) -> None:
        """Corrects a group's errors. The harness takes its tasks for independent, though they share laws."""
        for entry in group.aggregate_metric_list:
            key, error_key = f"{entry.metric},none", f"{entry.metric}_stderr,none"
            if isinstance(scores.get(error_key), float):
                having = [name for name in names if key in by_task[name]]
                scores[error_key] = error_of_mean(
                    errors=[by_task[name][error_key] for name in having],
                    weights=[by_task[name]["sample_len"] if entry.weight_by_size else 1 for name in having],
                    values=[
                        self._outcomes[name].by_unit(entry.metric) if name in self._outcomes else {}
                        for name in having
                    ],
                )


def _show(lines: Sequence[str]) -> None:
    """Prints the lines below the command's table. A Python caller has no table, and gets them in the log."""
    if (lifetime := command_lifetime()) is not None:
        weakref.finalize(lifetime, print, "\n".join(lines), flush=True)
    else:
        log.info("\n".join(lines))


def _share(lm: Any, own: list[Any]) -> list[Any]:
    """Gives the lists of all processes, joined. The harness can gather only at one process at a time."""
    gathered = [lm.gather_object(own, dst=rank) for rank in range(lm.world_size)][lm.rank]
    return [item for part in gathered for item in part]
