import json

import pytest
from support import REAL_DATA, Scripted, load, needs_real_data, run, scores, write_cell, write_jsonl

from lm_eval_legal.scoring.extraction import ExtractionScorer

GOLD = ["art. 415 k.c.", "art. 98 k.p.c."]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Oto przepisy:\n1. art. 415 k.c.\n2. art. 98 k.p.c.", {"f1": 1, "f1_exact": 1}),
        (" art. 415 k.c.\n- art. 98 KPC", {"f1": 1, "f1_exact": 0.5}),
        ("art. 415 k.c.\nart. 415 kc", {"precision": 1, "recall": 0.5}),
        ("art. 415 i 5 k.c., art. 6 k.c.; art. 98 k.p.c.", {"precision": 0.5, "recall": 1}),
        (json.dumps(GOLD), {"f1": 1, "f1_exact": 1}),
        ('{"norms": [{"act": "k.c.", "article": 415}], "explanation": "nie art. 5 k.c."}', {"precision": 1}),
        ('{"law": "k.c.", "article": "415"}\n{"law": "k.p.c.", "article": "98"}', {"f1": 1}),
        (
            '[{"article": "415", "law": "k.c."}, {"article": "98", "law": "k.p',
            {"precision": 1, "recall": 0.5},
        ),
        ("<think>art. 5 k.c.</think>art. 415 k.c.", {"precision": 1}),
        ("<think>art. 415 k.c.", {"f1": 0, "unparsed": 1}),
        ("Nie wiem.", {"f1": 0, "f1_exact": 0, "unparsed": 1}),
    ],
)
def test_scoring(reply, expected):
    result = ExtractionScorer("pl").score(reply, GOLD, "")
    assert {metric: result[metric] for metric in expected} == expected


def test_gold_without_an_article_counts_by_its_folded_text():
    scorer, gold = ExtractionScorer("cz"), ["§ 142 z. č. 99/1963 Sb.", "§  vyhl. č. 177/1996 Sb."]
    assert scorer.score("§ 142 o. s. ř.", gold, "")["recall"] == 0.5
    assert scorer.score("§ 142 o. s. ř.\n- § VYHL. C. 177/1996 Sb", gold, "")["f1"] == 1


def test_an_example_shows_only_the_gold_that_its_text_holds(tmp_path):
    write_cell(tmp_path, "ne_pl", [GOLD])
    filler = "Sąd rozważył sprawę. " * 200
    long = {
        "id": "long",
        "text": f"{filler}Zgodnie z art. 5 k.c. {filler}",
        "label": ["art. 5 k.c.; art. 7 k.p."],
    }
    whole = {"id": "whole", "text": "Krótki wyrok.", "label": ["art. 6 k.c."]}
    write_jsonl(tmp_path / "mlb/ne_pl/pool.jsonl", [long, whole])
    model = Scripted()
    run("mlb_ne_pl", model, tmp_path, num_fewshot=2)
    _, first, second, _ = model.prompts[0].split("<text>")
    assert "Krótki wyrok." in first and "- art. 6 k.c." in first
    assert "Zgodnie z art. 5 k.c." in second and "- art. 5 k.c.\n" in second and "art. 7" not in second
    assert len(second) < 2100


@needs_real_data
@pytest.mark.parametrize("name", ["mlb_ne_pl", "mlb_ne_cz"])
def test_real_gold_as_the_reply_scores_one(name):
    task = load(name, REAL_DATA)
    result = scores(run(name, Scripted(lambda request: task.doc_to_target(request.doc)), REAL_DATA), name)
    assert (result["f1"], result["f1_exact"]) == (1, 1)
