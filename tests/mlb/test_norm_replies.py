import json
import re

import pytest
from support import (
    REAL_DATA,
    Scripted,
    load,
    needs_real_data,
    read_jsonl,
    run,
    scores,
    write_cell,
    write_jsonl,
)

from lm_eval_legal.citations import write_citation
from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.extraction import ExtractionScorer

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
        ("- art. 415 k.c.\n- Kodeks karny\n- k.p., k.s.h.\n", {"precision": 0.25}),
        ("Kodeks cywilny:\n- art. 415\n\nKodeks postępowania cywilnego:\n- art. 98", {"f1": 1}),
        ("- art. 415 k.c.\n\nPrawo polskie przewiduje też inne przepisy.", {"precision": 1}),
        ("- art. 415 k.c.\n\nNie dotyczy:\n- art. 5 k.c.", {"precision": 1}),
        ("- art. 415 k.c.\nSąd nie zastosował art. 5 k.c.", {"precision": 1}),
        ("- art. 5 k.c.\n\nOstateczna odpowiedź:\n- art. 415 k.c.", {"precision": 1}),
        ("Podstawą jest art. 415 k.c. oraz art. 98 k.p.c.", {"f1": 1}),
        ('Sąd wspomina art. 5 k.c., ale lista to: ["art. 415 k.c."]', {"precision": 1}),
        ("- art. 415 k.c.\n- art. 98 kodeksu postęp", {"precision": 1, "recall": 0.5}),
        ("Nie wiem.", {"f1": 0, "f1_exact": 0, "unparsed": 1}),
    ],
)
def test_scoring(reply, expected):
    result = ExtractionScorer("pl").score(reply, GOLD, "")
    assert {metric: result[metric] for metric in expected} == expected


@pytest.mark.parametrize(
    ("country", "gold", "reply", "f1"),
    [
        ("cz", "§  vyhl. č. 177/1996 Sb.", "advokátní tarif", 1),
        ("cz", "§  vyhl. č. 177/1996 Sb.", "§ 7 advokátního tarifu", 1),
        ("cz", "§  vyhl. č. 177/1996 Sb.", "§ 7, 8 a 9 advokátního tarifu", 0.5),
        ("cz", "§ 7 vyhl. č. 177/1996 Sb.", "advokátní tarif", 0),
        ("cz", "§ 420 z. č. 40/1964 Sb.", "§ 420 občanského zákoníku", 1),
        ("cz", "§ 420 z. č. 40/1964 Sb.", "§ 420 zákona č. 89/2012 Sb., občanský zákoník", 0),
        ("cz", "§ 420 z. č. 89/2012 Sb.", "§ 420 obč. zák.", 0),
        ("cz", "§ 1970 z. č. 89/2012 Sb.", "§ 1970 z. č. 40/1964 Sb.", 0),
        ("cz", "§ 9 z. č. 145/2010 Sb.", "§ 9 zákona o spotřebitelském úvěru", 1),
        ("cz", "§ 6 z. č. 30/2024 Sb.", "§ 6 zákona o pojištění odpovědnosti z provozu vozidla", 1),
        ("cz", "§ 9 z. č. 183/2006 Sb.", "§ 9 stavebního zákona", 1),
        ("cz", "§ 182 z. č. 370/2017 Sb.", "§ 182 zákona o platebním styku", 1),
        ("pl", "art. 415 kc", "Podstawą jest art. 415 k.c., ponieważ pozwany nie dochował staranności.", 1),
        ("pl", "art. 415 kc", "Przepis art. 415 k.c., na który się powołano, nie ma zastosowania.", 0),
        ("pl", "art. 16", "art. 16 k.c.", 1),
        ("pl", "art. 16 k.c.", "art. 16", 0),
        ("pl", "art. 1441 k.r.o.", "art. 144¹ k.r.o.", 1),
        ("pl", "art. 2991 ksh", "art. 299(1) k.s.h.", 1),
        ("pl", "art. 69 Prawa bankowego", "art. 69 p.b.", 1),
        ("pl", "art. 69 Prawa bankowego", "art. 69 Prawa budowlanego", 0),
        ("pl", "art. 17 CMR", "art. 17 Konwencji o umowie międzynarodowego przewozu drogowego towarów", 1),
        ("pl", "art. 15zzs ustawy z dnia 2 marca 2020 r.", "art. 15zzs ustawy o COVID-19", 1),
        ("pl", "art. 15zzs ustawy covidowej", "art. 15zzs ustawy COVID-19", 1),
        ("pl", "zasady współżycia społecznego", "- Zasady współżycia społecznego", 1),
        (
            "pl",
            "zasady współżycia społecznego",
            "- zasady współżycia społecznego\n- dobre obyczaje\n- słuszność",
            0.5,
        ),
        ("ua", "ст. 4 Закону України «Про судовий збір»", "ст. 4 Закону № 3674", 1),
        ("ua", "ст. 4 Закону № 1234-IX", "ст. 4 Закону № 1234", 1),
        ("ua", "ст. 4 Закону № 1234-IX", "ст. 4 Закону № 1234-IV", 0),
        ("ua", "ст. 9 Закону № 2464-VI", "ст. 9 Закону про ЄСВ", 1),
        ("ua", "ст. 15 ЦПК України", "ЦПК України, Перехідні положення, п. 15.5", 0),
    ],
)
def test_gold_is_earned_by_what_names_it(country, gold, reply, f1):
    assert ExtractionScorer(country).score(reply + "\n", [gold], "")["f1"] == f1


def test_a_citation_that_the_decision_has_word_for_word_is_no_echo():
    norm = "art. 113 ust. 1 ustawy o kosztach sądowych w sprawach cywilnych"
    text = (
        f"Podstawa prawna: {norm}\nSąd orzekł o kosztach na podstawie {norm}, mając na uwadze wynik sprawy."
    )
    scorer = ExtractionScorer("pl")
    assert [scorer.score(reply, [norm], text)["f1"] for reply in (norm, f"- {norm}", text)] == [1, 1, 0]


@pytest.mark.parametrize(
    ("language", "words"), [("native", "główną podstawę prawną"), ("en", "main legal basis")]
)
def test_the_polish_prompt_asks_for_the_main_legal_basis(language, words, tmp_path):
    write_cell(write_cell(tmp_path, "ne_pl", [GOLD]), "ne_cz", [["§ 5 o. z."]])
    run("mlb_ne_pl,mlb_ne_cz", model := Scripted(), tmp_path, {"prompt_lang": language})
    assert [words in prompt for prompt in model.prompts] == [True, False]


def test_an_example_shows_only_the_gold_that_its_text_holds(tmp_path):
    write_cell(tmp_path, "ne_pl", [GOLD])
    filler = "Sąd rozważył sprawę. " * 200
    long = {
        "id": "long",
        "text": f"{filler}Zgodnie z art. 5 k.c. {filler}",
        "label": ["art. 5 k.c.; art. 7 k.p."],
    }
    whole = {"id": "whole", "text": "Krótki wyrok. Z art. 6 k.c.", "label": ["art. 6 k.c.", "art. 7 k.c."]}
    silent = {"id": "silent", "text": "Bez przepisów.", "label": ["art. 7 k.c."]}
    write_jsonl(tmp_path / "mlb/ne_pl/pool.jsonl", [long, whole, silent])
    model = Scripted()
    run("mlb_ne_pl", model, tmp_path, num_fewshot=2)
    _, first, second, _ = model.prompts[0].split("<text>")
    assert "Krótki wyrok." in first and "- art. 6 k.c." in first and "art. 7" not in first
    assert "Zgodnie z art. 5 k.c." in second and "- art. 5 k.c.\n" in second and "art. 7" not in second
    assert len(second) < 2100
    with pytest.raises(LegalError, match=r"has 2 examples.*only if its text cites some of its gold"):
        run("mlb_ne_pl", model, tmp_path, num_fewshot=3)


@needs_real_data
@pytest.mark.parametrize("name", ["mlb_ne_pl", "mlb_ne_cz"])
def test_real_gold_as_the_reply_scores_one(name):
    task = load(name, REAL_DATA)
    result = scores(run(name, Scripted(lambda request: task.doc_to_target(request.doc)), REAL_DATA), name)
    assert (result["f1"], result["f1_exact"]) == (1, 1)


@needs_real_data
def test_real_replies_lose_nothing():
    scorer = ExtractionScorer("ua")
    for row in read_jsonl(REAL_DATA / "replies/ne_ua_qwen3_replies.jsonl"):
        objects = list(map(json.loads, re.findall(r"\{[^{}]*\}", row["reply"])))
        cited = [
            write_citation(one["law"], one["article"], "ua")
            for one in objects
            if re.search(r"\d", one["article"] or "")
        ]
        assert not cited or scorer.score(row["reply"], cited, "")["recall"] == 1, row["id"]
