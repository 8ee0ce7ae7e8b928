"""In every language, a perfect ranking keeps its score whatever its numbering, lead-in and closing remark."""

import json
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import NAMES, REAL_DATA, read_jsonl

from lm_eval_legal.multieurlex.labels import LANGUAGES, LEVELS, label_names
from lm_eval_legal.multieurlex.scorer import RankingScorer
from lm_eval_legal.multieurlex.task import ranking_template, wording
from lm_eval_legal.scoring.reply_words import _tables

ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
MARKS = [
    "{n}. ",
    "{n}) ",
    "({n}) ",
    "[{n}] ",
    "{n}: ",
    "{n} : ",
    "{n} - ",
    "{n} – ",
    "{n} ",
    "{n}.",
    "#{n} ",
    "{n}º ",
]
MARKS += [
    "{n:02}. ",
    "{zero}. ",
    "1. ",
    "{down}. ",
    "**{n}.** ",
    "- {n}. ",
    "{roman}. ",
    "{letter}) ",
    "Rank {n}: ",
]
MARKS += ["{circled} ", "- ", "* ", "• ", "– ", "✅ ", "  {n}. ", "### {n}. ", ""]
WRAPS = ["{}", "**{}**", '"{}"', "{}.", "{} – {why}", "{} ({why})"]
MADE_UP_TITLE = (
    "COUNCIL REGULATION (EC) No 77/2009\nof 5 May 2009\non goods not listed in Annex I, trade and law"
)


@cache
def setting(language, level):
    """The real names and titles where they are present."""
    names, texts = dict(NAMES), [MADE_UP_TITLE]
    if REAL_DATA.is_dir():
        names = label_names(level, language, REAL_DATA)
        texts += [law["text"][language][:4000] for law in real_laws()]
    template = ranking_template(LEVELS[level], names.values(), language)
    return names, texts, RankingScorer(names, template.instruction, language, template.cue)


@cache
def real_laws():
    return read_jsonl(REAL_DATA / "multieurlex/test.jsonl")


def word(draw, language, kind):
    return draw(st.sampled_from(_tables()[language][kind].split())).rstrip("*")


def lead_in(draw, language, text):
    words = SimpleNamespace(**wording()[language])
    sentences = f"{words.question.format(count=10)} {words.countries} {words.without_list}".split(". ")
    told = draw(
        st.sampled_from([*sentences, words.question.format(count=10), words.list_cue, words.from_list])
    )
    title = "\n".join(text.split("\n")[:3])
    one_line = " ".join(title.split())
    forms = [
        "",
        told,
        told.rstrip(".: ") + ":",
        f"## {words.cue}",
        f"{title}:",
        f"{one_line}:",
        f"{title}\n",
    ]
    return draw(st.sampled_from([*forms, f"{one_line}\n\n{words.cue}", f"**{one_line[:60]}**\n"]))


def closing(draw, language, others):
    rejected = f"{word(draw, language, 'denials')} {word(draw, language, 'fitting')}"
    heading = draw(
        st.sampled_from([rejected, word(draw, language, "rejected"), word(draw, language, "aside")])
    )
    listed = [", ".join(others), json.dumps(others, ensure_ascii=False), "\n- " + "\n- ".join(others)]
    listed.append(f"\n1. {others[0]}\n2. {others[1]}")
    remarks = [
        "",
        "Let me know if you need more.",
        wording()[language]["without_list"],
        "3 of them are uncertain.",
    ]
    return draw(st.sampled_from([*remarks, *(f"{heading.capitalize()}: {one}" for one in listed)]))


def written(draw, names, why):
    mark, wrap = draw(st.sampled_from(MARKS)), draw(st.sampled_from(WRAPS))
    lines = [
        mark.format(
            n=n + 1, zero=n, down=len(names) - n, roman=ROMAN[n], letter=chr(97 + n), circled=chr(0x2460 + n)
        )
        + wrap.format(name, why=why)
        for n, name in enumerate(names)
    ]
    in_one = [
        json.dumps(names, ensure_ascii=False),
        json.dumps({"labels": names}, indent=1),
        "; ".join(names),
    ]
    return draw(st.sampled_from(["\n".join(lines)] * 6 + ["\n\n".join(lines), *in_one]))


@pytest.mark.parametrize("level", ["level_1", "level_3"])
@pytest.mark.parametrize("language", LANGUAGES)
@settings(max_examples=60)
@given(data=st.data())
def test_a_perfect_list_keeps_its_score(language, level, data):
    names, texts, scorer = setting(language, level)
    chosen = data.draw(st.lists(st.sampled_from(list(names)), min_size=5, max_size=11, unique_by=names.get))
    gold, others = chosen[2:], [names[concept] for concept in chosen[:2]]
    text = data.draw(st.sampled_from(texts))
    answer = written(
        data.draw, [names[concept] for concept in gold], why=wording()[language]["cue"].strip(" :")
    )
    reply = f"{lead_in(data.draw, language, text)}\n{answer}\n\n{closing(data.draw, language, others)}"
    assert scorer.read(reply, gold, text)[: len(gold)] == gold, reply
