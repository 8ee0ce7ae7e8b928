"""Whatever a model writes, scoring ends and gives fractions."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import NAMES

from lm_eval_legal.catalog import kind_of
from lm_eval_legal.protocol.settings import TaskSpec


def make_scorer(spec, labels, instruction):
    return kind_of(spec).make_scorer(spec, labels, instruction, "")


SCORERS = [
    (make_scorer(TaskSpec("", "level_1", "en"), NAMES, "; ".join(NAMES.values())), ["7", "100147"]),
    (make_scorer(TaskSpec("", cell="ctc_pl"), {"common": "common", "supreme": "supreme"}, ""), ["common"]),
    (make_scorer(TaskSpec("", cell="ne_pl"), {}, ""), ["art. 5 k.c."]),
    (make_scorer(TaskSpec("", cell="ne_cz"), {}, ""), ["§ 5 o. s. ř.", "§ z. č. 1/99 Sb."]),
    (make_scorer(TaskSpec("", cell="ne_ua"), {}, ""), ["ст. 5 ЦК України"]),
]
PIECES = [*'\n ,;:.()[]{}"|*-?', "1. ", "2.", "trade", "supreme", "not ", " or ", "<think>", "</think>"]
PIECES += ["<|", "|>", "```", '{"law": ', '"article": ', "art. 5", " k.c.", "§ 7", " z. č. 99/63"]
PIECES += ["ст. 1-99999", " ЦК", "9" * 30, "¹", "\ud83d", "\0", "null", "1e999"]


def check(reply):
    for scorer, gold in SCORERS:
        scores = scorer.score(reply, gold, "The text.")
        assert all(0 <= value <= 1 for name, value in scores.items() if name not in ("answer", "macro_f1"))
        assert not scores["unparsed"] or not next(iter(scores.values()))


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join))
def test_any_reply_gets_scores_from_0_to_1_and_none_if_unparsed(reply):
    check(reply)


@pytest.mark.parametrize("piece", [*PIECES, '["', '{"a":', "trade, ", "art. 5 k.c., ", ":["], ids=ascii)
def test_a_megabyte_of_one_thing(piece):
    reply = piece * (2**20 // len(piece))
    check(reply)
    for scorer, gold in SCORERS:
        # The processor's time, which a busy machine doesn't lengthen.
        start = time.process_time()
        scorer.score(reply, gold, "The text.")
        assert time.process_time() - start < 1
