import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score
from support import Scripted, load, run, scores, write_cell

from lm_eval_legal import catalog
from lm_eval_legal.mlb import registries
from lm_eval_legal.mlb.classification import ClassificationScorer
from lm_eval_legal.mlb.registries import Cell
from lm_eval_legal.scoring.metrics import macro_f1

LABELS = {
    "jfc_cz": ["usneseni", "nalez", "stanovisko"],
    "ctc_pl": ["common", "supreme", "administrative"],
    "cop_fr": ["Rejet", "Cassation", "Non-lieu"],
    "ctc_fr": ["Cour de cassation", "Cour d'appel"],
    "cop_ua": ["granted", "partial", "denied"],
    "jfc_ua": ["ухвала", "рішення"],
    "jfc_pl": ["SENTENCE", "DECISION", "REASONS"],
    "ctc_nl": ["Eerste aanleg - enkelvoudig", "Hoger beroep", "Hoger beroep, Beschikking"],
    "ctc_de": ["Amtsgericht", "Landgericht"],
}
TEXT = "USNESENÍ\nNejvyšší soud rozhodl v senátě složeném z předsedy a soudců ve věci žalobce proti žalované takto:"


@pytest.mark.parametrize(
    ("cell", "reply", "label"),
    [
        ("jfc_cz", "- NÁLEZ<|im_end|>", "nalez"),
        ("jfc_cz", "Jde o nález.", "nalez"),
        ("jfc_cz", "Nejde o usnesení, ale o nález.", "nalez"),
        ("jfc_cz", "Nález – soud zrušil usnesení krajského soudu.", "nalez"),
        ("jfc_cz", "nález (nikoli usnesení)", "nalez"),
        ("jfc_cz", "nález, protože soud zrušil usnesení", "nalez"),
        ("jfc_cz", "Jde o **nález**. Soud jím zrušil usnesení.", "nalez"),
        ("jfc_cz", "Mohlo by jít o usnesení. Soud ale rozhodl ve věci.\n\nOdpověď: nález", "nalez"),
        ("jfc_cz", "Forma dokumentu je:\n\n**nález**", "nalez"),
        ("jfc_cz", '{"reason": "není to usnesení", "forma": "nález"}', "nalez"),
        ("jfc_cz", "<think>usnesení?</think>nález", "nalez"),
        ("jfc_cz", "Není to nález.", None),
        ("jfc_cz", "nález: ne", None),
        ("jfc_cz", "nález?", None),
        ("jfc_cz", "nález, usnesení", None),
        ("jfc_cz", "nález/usnesení", None),
        ("jfc_cz", "nález (nebo usnesení)", None),
        ("jfc_cz", "nález\nusnesení\nstanovisko", None),
        ("jfc_cz", '["nález", "usnesení"]', None),
        ("jfc_cz", "nález nebo rozsudek", None),
        ("jfc_cz", "rozsudek", None),
        ("jfc_cz", "Přečtu si text. Zmiňuje nález z roku 2010. Dále se", None),
        ("jfc_cz", "<think>nález", None),
        ("jfc_cz", TEXT, None),
        ("jfc_cz", "", None),
        ("ctc_pl", "supreme (Sąd Najwyższy)", "supreme"),
        ("ctc_pl", "ordinary (sąd powszechny)", "common"),
        ("ctc_pl", "sąd powszechny", "common"),
        ("ctc_pl", "It is not supreme. It is administrative.", "administrative"),
        ("ctc_pl", "It isn't supreme.", None),
        ("ctc_pl", "It could be supreme.", None),
        ("ctc_pl", "supreme and common", None),
        ("cop_fr", "Non-lieu", "Non-lieu"),
        ("cop_fr", "La solution est un non-lieu.", "Non-lieu"),
        ("cop_fr", "Cassation partielle", "Cassation"),
        ("cop_fr", "La Cour de cassation statuera.", None),
        ("cop_fr", "Il n'y aura pas de cassation.", None),
        ("ctc_fr", "C’est la Cour de cassation.", "Cour de cassation"),
        ("cop_ua", "Позов задоволено частково.", "partial"),
        ("cop_ua", "Не задоволено", None),
        ("jfc_ua", "Це судове рішення — ухвала.", "ухвала"),
        ("jfc_pl", "This decision is a SENTENCE.", "SENTENCE"),
        ("jfc_pl", "uzasadnienie", "REASONS"),
        ("ctc_nl", "eerste aanleg – enkelvoudig", "Eerste aanleg - enkelvoudig"),
        ("ctc_nl", "Hoger beroep, Beschikking", "Hoger beroep, Beschikking"),
        ("jfc_pl", "wyrok\nUzasadnienie: sąd rozstrzygnął sprawę co do istoty.", "SENTENCE"),
        ("jfc_pl", "Uzasadnienie: sąd rozstrzygnął co do istoty.\nOdpowiedź: wyrok", "SENTENCE"),
        ("jfc_pl", "To jest wyrok, którym uchylono postanowienie.", "SENTENCE"),
        ("jfc_pl", "Nie jest wyrokiem.", None),
        ("jfc_ua", "Це рішення.", "рішення"),
        ("jfc_ua", "Це рішення не є ухвалою.", None),
        (
            "jfc_cz",
            "- usnesení: soud nerozhodl jen o řízení\n- nález: rozhodl ve věci\n\nOdpověď: nález",
            "nalez",
        ),
        ("jfc_cz", "usnesení\n\nKonečná odpověď: nález", "nalez"),
        ("ctc_pl", "Case No 12 comes from the supreme court.", "supreme"),
        ("ctc_pl", "supreme (incorrect)", None),
        ("ctc_pl", "supreme - no appeal lies against it", "supreme"),
        ("ctc_pl", "\\boxed{supreme}", "supreme"),
        ("ctc_nl", "This is a case of Hoger beroep.", "Hoger beroep"),
        ("cop_fr", "Cassation et annulation", "Cassation"),
        ("cop_fr", "Rejet, sans cassation", "Rejet"),
        ("ctc_de", "Answer: landgericht", "Landgericht"),
    ],
)
def test_reading(cell, reply, label):
    assert ClassificationScorer(Cell.named(cell), LABELS[cell], "").read(reply, TEXT) == label


CLASS_CELLS = [
    config["legal_cell"] for config in catalog.resolve(["mlb_ctc_*,mlb_jfc_*,mlb_cop_*,mlb_ccp_*"])
]


@pytest.mark.parametrize("language", ["native", "en"])
@pytest.mark.parametrize("cell", CLASS_CELLS)
def test_each_line_of_the_label_list_is_an_answer_and_an_echo_is_none(cell, language, tmp_path):
    labels = list(dict.fromkeys(meaning.names[0] for meaning in registries.known_labels(Cell.named(cell))))[
        :4
    ]
    task = load(f"mlb_{cell}", write_cell(tmp_path, cell, labels), prompt_lang=language)
    template = task.task.template
    *wording, question = template.instruction.splitlines()[:2]
    listed = template.instruction.splitlines()[2:]
    assert [task.task.scorer.read(line, "") for line in listed] == list(task.task.labels)
    for echo in (template.instruction, *wording, question, template.cue):
        assert task.task.scorer.read(echo, "") is None


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["a", "b", "c", "d", None])), min_size=1))
def test_macro_f1_agrees_with_scikit_learn(pairs):
    gold, predicted = [truth for truth, _ in pairs], [answer or "unparsed" for _, answer in pairs]
    expected = f1_score(gold, predicted, labels=sorted(set(gold)), average="macro", zero_division=0)
    assert macro_f1(pairs) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cell", "gold", "reply", "harmonised"),
    [
        ("ccp_nl", "Civiel recht; Pachtrecht", "Goederenrecht", 1),
        ("ccp_nl", "Civiel recht; Personen- en familierecht", "Civiel recht", 0),
        ("ctc_pl", "supreme", "common", 0),
        ("ctc_ua", "господарська", "цивільна", 1),
        ("ctc_ua", "criminal", "civil", 0),
        ("ccp_nl", "Vreemdelingenrecht", "Bestuursrecht", 1),
        ("ccp_fr", "contracts", "employment", 1),
        ("ccp_fr", "space law", "sea law", 0),
    ],
)
def test_harmonised_accuracy(cell, gold, reply, harmonised, tmp_path):
    results = run(f"mlb_{cell}", Scripted(reply), write_cell(tmp_path, cell, [gold], pool=[reply]))
    assert (scores(results, f"mlb_{cell}")["acc"], scores(results, f"mlb_{cell}")["acc_harmonised"]) == (
        0,
        harmonised,
    )


def test_polish_common_courts_are_one_class(tmp_path):
    model = Scripted("ordinary")
    results = run("mlb_ctc_pl", model, write_cell(tmp_path, "ctc_pl", ["common", "ordinary", "supreme"]))
    assert model.prompts[0].count("sąd powszechny") == 1
    assert scores(results, "mlb_ctc_pl")["acc"] == 2 / 3 and scores(results, "mlb_ctc_pl")["macro_f1"] == 0.4


@pytest.mark.parametrize(
    "reasons", ["Uzasadnienie: tak głosi nagłówek.", "**Uzasadnienie:**\nTak głosi nagłówek."]
)
@pytest.mark.parametrize("answer", ["Jego forma procesowa to **wyrok**.", "Mamy do czynienia z wyrokiem."])
def test_a_heading_over_the_reasons_is_no_label(answer, reasons):
    scorer = ClassificationScorer(Cell.named("jfc_pl"), ["SENTENCE", "DECISION", "REASONS"], "")
    assert scorer.read(f"{answer}\n\n{reasons}", "") == "SENTENCE"
