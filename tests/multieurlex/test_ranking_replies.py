import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from support import NAMES, REAL_DATA, Scripted, law, needs_real_data, read_jsonl, run, scores, write_jsonl

from lm_eval_legal.multieurlex.labels import LANGUAGES, LEVELS, label_names
from lm_eval_legal.multieurlex.scorer import RankingScorer
from lm_eval_legal.multieurlex.task import ranking_template, wording
from lm_eval_legal.protocol.prompts import numbered
from lm_eval_legal.scoring.replies import TEXT_START

LABELS = {name: name for name in NAMES.values()}
INSTRUCTION = ranking_template(LEVELS["level_1"], LABELS, "en").instruction
TEXT = "This Regulation concerns the following matters in all Member States:\ntrade, energy, law and transport by sea."
SCORER = RankingScorer(LABELS, INSTRUCTION, "en", wording()["en"]["cue"])
FARMING = "agriculture, forestry and fisheries"


@pytest.mark.parametrize(
    ("reply", "ranking"),
    [
        (" trade\n2. law", ["trade", "law"]),
        (" space piracy\n2. law", [None, "law"]),
        (" The act is about a great many things that happen at sea.\n2. law", [None, "law"]),
        ("trade\nspace piracy\nlaw", ["trade", None, "law"]),
        ("space piracy\ntrade", [None, "trade"]),
        ("Sure!\ntrade\nlaw\n\nI hope that this helps you.", ["trade", "law"]),
        ("EuroVoc labels\n\ntrade\nlaw", ["trade", "law"]),
        ("**EuroVoc labels**\n1. trade", ["trade"]),
        ("Labels: trade, law", ["trade", "law"]),
        ("The labels are: trade; space piracy; law.", ["trade", None, "law"]),
        ("space piracy, trade, law", [None, "trade", "law"]),
        (f"law, {FARMING}, and energy", ["law", FARMING, "energy"]),
        ("1. trade 2. law 3. energy", ["trade", "law", "energy"]),
        ("1) trade, 2) law", ["trade", "law"]),
        ("Labels: 1. trade 2. law", ["trade", "law"]),
        ("1. trade\n1. law\n1. energy", ["trade", "law", "energy"]),
        ("**1. Trade**: imports, law, energy\n**2. Law**", ["trade", "law"]),
        ("trade - imports, law, energy\nlaw (courts, energy)", ["trade", "law"]),
        ("1. trade\n   - energy\n2. law\n   It governs transport.", ["trade", "law"]),
        ("1. trade\r\n\r\n2. law\r\n", ["trade", "law"]),
        ("1 trade\n2 law", ["trade", "law"]),
        ("1. trade\n2. law\n\nOther options:\n1. energy", ["trade", "law"]),
        ("1. opinion (EU)\n2. opinion (of a court)", ["opinion (EU)", "opinion"]),
        ("1. opinion (EU) - issued by the Council", ["opinion (EU)"]),
        ("1. trade policy\n2. trade", ["trade policy", "trade"]),
        ("1. trade, crafts and tourism\n2. trade-related aid\n3. law", [None, None, "law"]),
        ("| Rank | Label |\n|---|---|\n| 1 | trade |\n| 2 | law |", ["trade", "law"]),
        ('{"reasoning": "energy", "labels": ["trade", "piracy", "law"]}', ["trade", None, "law"]),
        (
            '[{"rank": 1, "label": "trade", "why": "energy"}, {"label": "law"}, {"label": "ener',
            ["trade", "law"],
        ),
        ("['trade', 'law']", ["trade", "law"]),
        ('[\n"trade",\n"law",\n]', ["trade", "law"]),
        ("Not relevant:\n- energy\n\nRelevant:\n- trade", ["trade"]),
        ("- trade\n\nNot relevant:\n- energy", ["trade"]),
        ("trade\nNot relevant: energy, law", ["trade"]),
        ("This act is not about trade, energy, or anything else that the list has.", []),
        ("I considered energy\n</think>\n\n1. trade", ["trade"]),
        (
            "<|channel|>analysis<|message|>1. law<|end|><|channel|>final<|message|>1. trade<|return|>",
            ["trade"],
        ),
        ("analysisWe need law.assistantfinal1. trade", ["trade"]),
        ("<|channel|>analysis<|message|>1. law", []),
        (f"1. trade\n\n{TEXT_START}\nAnother act\n</text>\n1. law", ["trade"]),
        (INSTRUCTION, []),
        (INSTRUCTION.splitlines()[-1], []),
        (f"{INSTRUCTION}\n\n1. law", ["law"]),
        (" " + INSTRUCTION.splitlines()[-1].capitalize()[:100], []),
        (f"{FARMING}; aid policy", [FARMING, "aid policy"]),
        ("The best labels are trade, law and energy.", ["trade", "law", "energy"]),
        ("1. trade policies\n2. opinions", ["trade policy", "opinion"]),
        ("1. 20 TRADE\n2. law 0.8\n3. **energy** because of its gas", ["trade", "law", "energy"]),
        ("<ol><li>trade</li><li>law</li></ol>", ["trade", "law"]),
        ("| Label | Why |\n|---|---|\n| trade | law |\n| piracy | energy |", ["trade", None]),
        ('{"label": "trade"}\n{"label": "law"}', ["trade", "law"]),
        ('[{"label": "trade"}, {"label": "law"},]', ["trade", "law"]),
        ("Energy\n\n1. trade\n2. law", ["trade", "law"]),
        ("Labels\n1. trade\n2. law", ["trade", "law"]),
        ("Most relevant labels\ntrade\nlaw", ["trade", "law"]),
        ("1. trade\nIt sets import duties.\n2. law\nIt amends a code.", ["trade", "law"]),
        ("- trade\nIt sets import duties.\n- law", ["trade", "law"]),
        ("1.\ntrade\n2.\nlaw", ["trade", "law"]),
        ("3. trade\n2. law\n1. energy", ["trade", "law", "energy"]),
        ("Main:\n- trade\n\nAlso covered:\n- law", ["trade", "law"]),
        ("Candidates:\n1. energy\n2. law\n\nAnswer:\n1. trade\n2. law", ["trade", "law"]),
        ("1. energy\n2. law\n\nWait. Final answer:\n1. trade", ["trade"]),
        ("1. **energy**: comes up once\n2. **law**: is the basis\n\nSo:\n1. trade\n2. law", ["trade", "law"]),
        ("trade, law\n\nExplanation:\n1. energy: is left out\n2. law: is the basis", ["trade", "law"]),
        (f"Notes:\n{numbered(['energy: a side issue'] * 7)}\n\nResult:\n1. trade", ["trade"]),
        ("The following labels do not apply:\n1. trade\n2. law", []),
        ("Excluded: trade, law", []),
        ("1.\n2.\n3.", []),
        (f"{TEXT}\n\n1. law", ["law"]),
        (TEXT, []),
    ],
)
def test_reading(reply, ranking):
    assert SCORER.read(reply, ["law"], TEXT) == ranking


def test_a_shared_name_counts_for_the_gold_label_and_accents_tell_names_apart():
    scorer = RankingScorer({"a": "impresa", "b": "impresa", "c": "marché", "d": "marche"}, "", "fr")
    assert scorer.read("1. impresa\n2. impresa", ["b"], "") == ["b", None]
    assert scorer.read("1. impresa\n2. impresa", ["a", "b"], "") == ["a", "b"]
    assert scorer.read("1. marche", ["c"], "") == ["d"]


def test_invalid_counts_repeats_and_inventions_among_the_scored_ranks():
    reply = numbered(["trade", "trade", "piracy", "law", "energy", "piracy"])
    assert SCORER.score(reply, ["law"], "")["invalid"] == 2 / 5
    assert SCORER.score("1. trade", ["trade"], "")["invalid"] == 0


@given(
    st.lists(st.sampled_from([*LABELS, "piracy"]), min_size=1, max_size=14),
    st.lists(st.sampled_from(list(LABELS)), min_size=1, unique=True),
)
def test_metrics_agree_with_trec_eval(names, gold):
    ranked = {
        f"miss{rank}" if name in names[:rank] else name: 100.0 - rank for rank, name in enumerate(names)
    }
    measures = {"Rprec": "mrp", "P_5": "p_at_5", "recall_5": "r_at_5", "ndcg_cut_5": "ndcg_at_5"}
    expected = pytrec_eval.RelevanceEvaluator({"q": dict.fromkeys(gold, 1)}, set(measures)).evaluate(
        {"q": ranked}
    )
    ours = SCORER.score(numbered(names), gold, "")
    assert {measure: ours[metric] for measure, metric in measures.items()} == pytest.approx(expected["q"])


@needs_real_data
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_perfect_reply_scores_one_for_every_real_label(language):
    for level in LEVELS:
        names = label_names(level, language, REAL_DATA)
        scorer = RankingScorer(
            names, ranking_template(LEVELS[level], names.values(), language).instruction, language
        )
        concepts = list(names)
        for gold in (concepts[start : start + 12] for start in range(0, len(concepts), 12)):
            perfect = [names[concept] for concept in gold]
            for reply in (numbered(perfect), "\n".join(perfect)):
                assert scorer.score(reply, gold, "")["mrp"] == 1, reply
        for heading in (wording()[language]["cue"], wording()[language]["from_list"], "text"):
            assert not any(scorer.read(f"1. {heading}", concepts[:1], ""))


@needs_real_data
def test_published_rankings_give_the_published_figures(tmp_path):
    figures = {"en": 17.86, "el": 17.23, "bg": 16.07, "mt": 17.34, "fr": 18.33, "sv": 19.12}
    rows = read_jsonl(REAL_DATA / "replies/multieurlex_gemini_rankings.jsonl")
    (tmp_path / "eurovoc").symlink_to(REAL_DATA / "eurovoc")
    laws = [
        law(f"{row['language']}{row['test_row']}", row["gold"], languages=[row["language"]]) for row in rows
    ]
    write_jsonl(tmp_path / "multieurlex/test.jsonl", laws)
    names = {language: label_names("level_3", language, REAL_DATA) for language in figures}
    answers = {
        record["celex_id"]: numbered([names[row["language"]][concept] for concept in row["predicted"]])
        for record, row in zip(laws, rows, strict=True)
    }
    tasks = [f"multieurlex_{language}" for language in figures]
    results = run(tasks, Scripted(lambda request: answers[request.doc["id"]]), tmp_path)
    assert [round(100 * scores(results, task)["mrp"], 2) for task in tasks] == list(figures.values())


@pytest.mark.parametrize(
    "reply",
    [
        "trade > law > energy",
        "First: trade\nSecond: law\nThird: energy",
        "1. Label: trade\n2. Label: law\n3. Label: energy",
        "Rank 1: trade\nRank 2: law\nRank 3: energy",
        "Forordning af 1. juli 2014:\n1. trade\n2. law\n3. energy",
        "Initial ranking:\n1. energy\n2. law\n\nOn reflection, the ranking is:\n1. trade\n2. law\n3. energy",
    ],
)
def test_keys_dates_and_drafts_hide_no_ranking(reply):
    assert [LABELS[concept] for concept in SCORER.read(reply, [], "")] == ["trade", "law", "energy"]
