import csv
import io
import json
import shlex
from collections import Counter
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import (
    REAL_DATA,
    Scripted,
    command,
    needs_real_data,
    prose,
    read_jsonl,
    run,
    signature,
    verb,
    write_jsonl,
)

from lm_eval_legal.messages import LegalError
from lm_eval_legal.mlb.facts import facts_of
from lm_eval_legal.tools.build import Build
from lm_eval_legal.tools.build.years import year_of

LABELS = ["Common"] * 60 + ["Supreme court"] * 25 + ["Rare"] * 3
ROWS = [
    {
        "id": f"d{n}",
        "date": f"{2021 if n % 5 else 2023}-03-14",
        "text": f'{n}; "a", b\n{prose(2100, n)}',
        "label": label,
    }
    for n, label in enumerate(LABELS)
]


def build(source, out, *options, task="ctc", country="pl"):
    printed = verb("build", source, "--task", task, "--country", country, "--out", out, *options)
    folder = out / "mlb" / f"{task}_{country}"
    return read_jsonl(folder / "test.jsonl"), read_jsonl(folder / "pool.jsonl"), printed


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.fixture
def export(tmp_path):
    return write_jsonl(tmp_path / "export.jsonl", ROWS)


def test_balanced_by_label_and_spread_over_years(export, tmp_path):
    test, pool, _ = build(export, tmp_path, "--size", 21, "--pool-size", 6)
    assert Counter(row["label"] for row in test) == {"Common": 10, "Supreme court": 10, "Rare": 1}
    assert set(Counter(row["label"] for row in pool).values()) == {2}
    years = {row["id"]: row["date"][:4] for row in ROWS}
    assert Counter(years[row["id"]] for row in test if row["label"] == "Common") == {"2021": 5, "2023": 5}
    natural, _, _ = build(export, tmp_path / "b", "--size", 40, "--no-balance", "--no-spread-years")
    assert (
        Counter(row["label"] for row in natural)["Common"]
        > 24
        < Counter(years[row["id"]] for row in natural)["2021"]
    )
    assert {years[row["id"]] for row in build(export, tmp_path / "c", "--years", "2022-2025")[0]} == {"2023"}


def test_the_seed_decides_and_the_order_of_rows_does_not(export, tmp_path):
    first = build(export, tmp_path / "a", "--size", 10)[:2]
    assert build(write_jsonl(export, ROWS[::-1]), tmp_path / "b", "--size", 10)[:2] == first
    assert build(export, tmp_path / "c", "--size", 10, "--seed", 1)[:2] != first


def test_every_row_is_accounted_for(tmp_path):
    extra = [
        ROWS[0] | {"id": "z", "text": ROWS[0]["text"].upper() + " "},
        ROWS[1] | {"id": "y", "label": "Rare"},
        *({"id": "x", "text": text, "label": "Rare"} for text in ("short", "x" * 30_001, None)),
        {"id": "w", "text": "w" * 3000, "label": "NULL"},
    ]
    test, pool, printed = build(write_jsonl(tmp_path / "a.jsonl", ROWS + extra), tmp_path, "--size", 70)
    manifest = json.loads((tmp_path / "mlb/ctc_pl/manifest.json").read_text())
    assert (manifest["read"], len(test), len(pool)) == (94, 70, 10)
    assert manifest["dropped"] == {
        "not sampled": 7,
        "same text with another label": 2,
        "duplicate text": 1,
        "shorter than 2,000 characters": 1,
        "longer than 30,000 characters": 1,
        "no text": 1,
        "no label": 1,
    }
    assert "Dropped 1: duplicate text" in printed and len({row["text"].lower() for row in test + pool}) == 80


def test_kept_duplicates_still_never_cross_into_the_pool(tmp_path):
    test, pool, _ = build(write_jsonl(tmp_path / "a.jsonl", ROWS * 2), tmp_path, "--no-deduplicate")
    assert len({row["id"] for row in test}) == 2 * (len(ROWS) - 10)
    assert not {row["text"] for row in test} & {row["text"] for row in pool}


def respelt(rows, **columns):
    return [
        row | {name: change(row[name], n) for name, change in columns.items()} for n, row in enumerate(rows)
    ]


VARIANTS = {
    "commas": as_csv(ROWS),
    "semicolons and a byte-order mark": "\ufeff" + as_csv(ROWS, delimiter=";"),
    "tabs, all quoted": as_csv(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "a title and blank rows": 'Export of "decisions", 2026\n\n,,,\n'
    + as_csv(ROWS).replace("\r\nd7,", "\r\n\r\n,,,\r\nd7,"),
    "Windows line ends inside texts": as_csv(respelt(ROWS, text=lambda text, _: text.replace("\n", "\r\n"))),
    "no-break spaces": as_csv(ROWS).replace(" ", "\u00a0"),
    "other headers": as_csv([{f" {name.upper()} ": value for name, value in row.items()} for row in ROWS]),
    "other dates": as_csv(
        respelt(
            ROWS,
            date=lambda day, n: [f"14.03.{day[:4]}", f"14 marca {day[:4]} r.", f"14-Mar-{day[2:4]}"][n % 3],
        )
    ),
    "sloppy labels": as_csv(
        respelt(ROWS, label=lambda label, n: label if n % 3 else f" {label.upper().replace(' ', '  ')} ")
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_csv_as_people_save_it(variant, export, tmp_path):
    (tmp_path / "export.csv").write_bytes(VARIANTS[variant].encode())
    assert (
        build(tmp_path / "export.csv", tmp_path / "a", "--size", 30)[:2]
        == build(export, tmp_path / "b", "--size", 30)[:2]
    )


def test_parquet_and_another_encoding(export, tmp_path):
    expected = build(export, tmp_path / "a", "--size", 30)[:2]
    pq.write_table(
        pa.Table.from_pylist(respelt(ROWS, date=lambda day, _: date.fromisoformat(day))),
        tmp_path / "e.parquet",
    )
    (tmp_path / "e.csv").write_bytes(as_csv(ROWS).encode("utf-16"))
    assert build(tmp_path / "e.parquet", tmp_path / "b", "--size", 30)[:2] == expected
    assert build(tmp_path / "e.csv", tmp_path / "c", "--size", 30, "--encoding", "utf-16")[:2] == expected


def test_a_hub_dataset_is_streamed(hub, export, tmp_path):
    commit = hub.publish("firm/cases", {"train.jsonl": export.read_bytes()})
    environment = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hf"), "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
    result = command(
        "build", "firm/cases", "--task", "ctc", "--country", "pl", "--out", tmp_path / "a", env=environment
    )
    assert result.returncode == 0, result.stderr
    assert read_jsonl(tmp_path / "a/mlb/ctc_pl/test.jsonl") == build(export, tmp_path / "b")[0]
    assert commit in (tmp_path / "a/mlb/ctc_pl/manifest.json").read_text()


NORMS = ["art. 5 k.c.", "art. 6 i 7 k.p.", "art. 8, 9 k.k."]


@pytest.mark.parametrize(
    "field", [json.dumps(NORMS), repr(NORMS), *(mark.join(NORMS) for mark in ("; ", "|", "\n"))]
)
def test_a_list_of_norms_in_one_field(field, tmp_path):
    (tmp_path / "e.csv").write_text(as_csv([ROWS[0] | {"label": field}]), newline="")
    assert build(tmp_path / "e.csv", tmp_path, task="ne")[0][0]["label"] == NORMS
    built = write_jsonl(tmp_path / "folder/mlb/ne_pl/test.jsonl", [ROWS[0] | {"label": field}])
    assert run("mlb_ne_pl", Scripted(), built.parents[2])["samples"]["mlb_ne_pl"][0]["doc"]["gold"] == NORMS


@pytest.mark.parametrize(
    ("value", "year"),
    [
        *(
            (text, 2021)
            for text in ("2021-03-14T10:00:00+0100", "3/14/2021", "March 14, 2021", "14.03.21", "3/14/21")
        ),
        *(
            (text, 2021)
            for text in (
                "20210314",
                "14032021",
                "20032021",
                "44269",
                "44269.5",
                1615680000,
                1615680000000,
                2021.0,
            )
        ),
        *((text, None) for text in ("", None, "unknown", "2944-04-30")),
    ],
)
def test_years(value, year):
    assert year_of(value, None, "here") == year


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        (
            "e.csv",
            as_csv(ROWS),
            ["--label-column", "kind"],
            "(?s)no column 'kind'.*--label-column.*id: d0.*label: Common",
        ),
        ("e.csv", as_csv(ROWS), ["--date-column", "day"], "(?s)no column 'day'.*date: 2023-03-14"),
        ("e.csv", as_csv(ROWS).encode("utf-16"), [], "--encoding"),
        ("e.csv", as_csv(ROWS)[:5000], [], "line 6 is not valid CSV"),
        ("e.csv", "text,label\na,b,c\n", [], "line 2 has 3 fields under 2"),
        (
            "e.csv",
            as_csv([ROWS[0] | {"date": "21/03/14"}]),
            [],
            "line 2: either end of the date.*--date-format",
        ),
        ("e.csv", "text,label\nshort,a\n", [], "No decision is left: 1 shorter"),
        (
            "e.csv",
            "text,label\n" + "".join(f"t{n},l{n}\n" for n in range(2000)),
            ["--min-chars", 0],
            "line 1002 brings the labels",
        ),
        ("e.jsonl", '{"body": "t", "label": "a"}', [], "(?s)no column 'text'.*body: t"),
        ("e.docx", "", [], "Save e.docx as CSV"),
        ("e.xlsx", "junk", [], "Cannot read"),
        ("e.json", '[{"text": "t", "label"', [], "Cannot read"),
        ("e.parquet", "broken", [], "Cannot read"),
        ("e.csv", "", ["--country", "../x"], "small letters"),
        ("e.csv", "", ["--task", "cop"], "for fr, ua only"),
        ("e.csv", "", ["--task", "ne", "--country", "de"], "citation parser"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_and_leaves_no_cell(name, content, options, message, tmp_path):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(LegalError, match=message):
        build(tmp_path / name, tmp_path / "out", *options)
    assert not list(tmp_path.glob("out/mlb/*/"))


def test_a_cell_is_replaced_only_on_request_and_only_by_a_whole_one(export, tmp_path, monkeypatch):
    before = build(export, tmp_path, "--size", 5)[0]
    with pytest.raises(LegalError, match="--overwrite"):
        build(export, tmp_path)
    with monkeypatch.context() as patch, pytest.raises(LegalError, match="No space left"):
        patch.setattr(Build, "_chosen_rows", lambda *_: (_ for _ in ()).throw(OSError(28, "No space left")))
        build(export, tmp_path, "--overwrite")
    assert read_jsonl(tmp_path / "mlb/ctc_pl/test.jsonl") == before
    assert len(build(export, tmp_path, "--overwrite")[0]) == 78


def test_built_data_has_its_own_signature(export, tmp_path):
    build(export, tmp_path)
    assert ",built|" in signature(run("mlb_ctc_pl", Scripted(), tmp_path, num_fewshot=3), "mlb_ctc_pl")


def test_a_new_country_runs_by_the_printed_command(export, tmp_path):
    instruction = "Welches Gericht? {{ 7 * 7 }}: 'x'"
    printed = build(export, tmp_path / "my data, new", "--instruction", instruction, country="de")[2]
    program, *arguments = shlex.split(printed.splitlines()[-1].partition(" --model ")[0])
    result = command(
        *arguments, "--model", "dummy", "--log_samples", "--output_path", tmp_path / "r", program=program
    )
    assert "acc_harmonised" in result.stdout, result.stderr
    prompt = read_jsonl(next((tmp_path / "r").rglob("samples_*")))[0]["arguments"]["gen_args_0"]["arg_0"]
    assert prompt.startswith(f"{instruction}\nAnswer with exactly one label") and "- Supreme court" in prompt
    report = verb("report", tmp_path / "r")
    assert "mlb_ctc_de (78 documents, built)" in report


COUNCIL = [
    "Vu les autres pièces du dossier ;",
    "Considérant ce qui suit :",
    "1. Le moyen n'est pas fondé.",
    "D E C I D E :",
    "Article 1er : Le pourvoi est rejeté.",
]
STORY = "Le salarié a saisi la juridiction prud'homale de diverses demandes. " * 4
CLAIM = "Позивач звернувся до суду з позовом про стягнення боргу за договором позики. " * 3


@pytest.mark.parametrize(
    ("country", "text", "facts"),
    [
        (
            "fr",
            f"REJET\nFaits et procédure\n{STORY}\nExamen du moyen\nNon fondé.\nPAR CES MOTIFS, REJETTE",
            STORY,
        ),
        ("fr", f"Cassation\n I - EXPOSÉ DU LITIGE :\n{STORY}\nMOTIFS\nFondé.\nPar ces motifs", STORY),
        (
            "fr",
            f"CASSATION\nAttendu, selon l'arrêt attaqué, {STORY}\nQu'en statuant ainsi\nCASSE",
            f"Attendu, selon l'arrêt attaqué, {STORY}",
        ),
        ("fr", f"REJET\nFaits et procédure\n{STORY}", None),
        ("fr", f"REJET\n{STORY}\nPAR CES MOTIFS", None),
        (
            "ua",
            f"про відмову\nВ С Т А Н О В И В :\n{CLAIM}\nОтже, позов підлягає задоволенню.\nУХВАЛИВ:\nЗадовольнити.",
            CLAIM,
        ),
        ("ua", f"УСТАНОВИЛА:\n{CLAIM}\nКеруючись ст. 1,\nП О С Т А Н О В И Л А\nВідмовити.", CLAIM),
        ("ua", f"ВСТАНОВИВ:\n{CLAIM}", None),
        (
            "ua",
            f"ВСТАНОВИВ:\n{CLAIM}\nВимоги є обґрунтованими.\nКеруючись ст. 1, суд\nУХВАЛИВ:\nЗадовольнити.",
            None,
        ),
        ("ua", f"ВСТАНОВИВ:\n{CLAIM}\nВимоги є обґрунтованими.\nУХВАЛИВ:\nЗадовольнити.", None),
        *(
            ("fr", gap.join(["Vu la procédure suivante :", STORY.strip(), *COUNCIL]), STORY)
            for gap in ("\n\n", " ")
        ),
        (
            "fr",
            f"Vu la requête, enregistrée le 2 mai au secrétariat du contentieux : {STORY}\nVu le code ;\n"
            "Considérant que le moyen est fondé ;\nDECIDE :\nArticle 1er : L'arrêt est annulé.",
            f"la requête, enregistrée le 2 mai au secrétariat du contentieux : {STORY}",
        ),
    ],
    ids=range(13),
)
def test_facts(country, text, facts):
    assert facts_of(text, country) == (facts and facts.strip())


@needs_real_data
def test_real_french_outcomes_do_not_leak(tmp_path):
    test, pool, _ = build(
        REAL_DATA / "decisions/fr.jsonl", tmp_path, "--label-column", "solution", task="cop", country="fr"
    )
    assert len(test + pool) >= 0.8 * 31
    assert not any(
        word in row["text"]
        for row in test + pool
        for word in ("PAR CES MOTIFS", "REJET", "CASS", "Réponse de la Cour")
    )
    facts = json.loads(verb("inspect", "mlb_cop_fr", "--json", "--data-dir", tmp_path))["mlb_cop_fr"]
    assert facts["leakage"]["rule_score"] <= facts["baseline"]["score"]


@needs_real_data
def test_real_ukrainian_facts_end_before_the_ruling():
    facts = [facts_of(row["text"], "ua") for row in read_jsonl(REAL_DATA / "decisions/ua.jsonl")]
    assert sum(map(bool, facts)) >= 0.8 * len(facts)
    assert not any(word in text for text in facts if text for word in ("Керуючись", "УХВАЛИВ", "ПОСТАНОВИ"))
