import codecs
import json
import unicodedata

import pytest
from support import (
    Scripted,
    command,
    law,
    load,
    read_jsonl,
    run,
    signature,
    write_cell,
    write_jsonl,
    write_laws,
)

from lm_eval_legal.messages import LegalError

CELL = "mlb/ctc_pl/test.jsonl"
LAWS = "multieurlex/test.jsonl"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_char": 5}, "Unknown setting legal_max_char. The settings are legal_data_dir, legal_source"),
        ({"split": "train"}, "legal_split cannot be 'train'. Use one of: test, dev"),
        ({"mask": True}, "none, labels"),
        ({"max_chars": 0}, "whole number"),
        ({"example_chars": "many"}, "whole number"),
        ({"source": "x"}, "legal_source maps cells"),
        ({"source": {"ctc_pl": {"path": "x"}}}, "unknown key path. Use repo, revision, file"),
        ({"source": {"ctc_pol": {}}}, "unknown cell ctc_pol"),
        ({"decoding": "constrained"}, "needs --model legal-hf or legal-vllm"),
    ],
)
def test_bad_setting(data, settings, message):
    model = Scripted()
    with pytest.raises(LegalError, match=message):
        run("mlb_ctc_pl", model, data, settings)
    assert not model.requests


@pytest.mark.parametrize(
    ("file", "line", "message"),
    [
        (CELL, b'{"id": "x", "text": "cut o', "test.jsonl, line 7 is not valid JSON"),
        (CELL, b"[1]", "line 7 is not a JSON object"),
        (CELL, '{"id": "x", "text": "sąd", "label": "a"}'.encode("cp1250"), "line 7 is not UTF-8"),
        (CELL, b'{"id": "x", "text": "t"}', "line 7 has no field 'label'"),
        (CELL, b'{"id": "x", "text": " ", "label": "a"}', "line 7 has an empty text"),
        (CELL, b'{"id": "x", "text": "t", "label": null}', "line 7 has an empty label"),
        (CELL, b'{"id": "x", "text": "t", "label": ["a", "b"]}', "takes one label per row"),
        (CELL, b'{"id": "x", "text": "\\ud83d", "label": "a"}', "line 7: the text holds half of a surrogate"),
        (CELL, b'{"id": "test1", "text": "t", "label": "a"}', "'test1' occurs twice"),
        (LAWS, b"{", "test.jsonl, line 7 is not valid JSON"),
        (LAWS, b'{"celex_id": "x", "text": "t"}', "line 7: `text` must map"),
        (LAWS, json.dumps(law("x", ["404"])).encode(), "Document x .* gold id 404"),
        (LAWS, json.dumps(law("test1", ["7"])).encode(), "test1 occurs twice"),
    ],
)
def test_bad_line(data, file, line, message):
    (data / file).write_bytes((data / file).read_bytes() + line)
    with pytest.raises(LegalError, match=message):
        run("mlb_ctc_pl,multieurlex_en", Scripted(), data)


@pytest.mark.parametrize(
    "file", [CELL, LAWS, "eurovoc/eurovoc_concepts.json", "eurovoc/eurovoc_descriptors.json"]
)
def test_missing_file(data, file):
    (data / file).unlink()
    with pytest.raises(LegalError, match=f"{file}.*legal_data_dir"):
        run("mlb_ctc_pl,multieurlex_en", Scripted(), data)


def test_missing_folder_from_the_variable(monkeypatch, tmp_path):
    monkeypatch.setenv("LM_EVAL_LEGAL_DATA", str(tmp_path / "nowhere"))
    with pytest.raises(LegalError, match="nowhere', which is not a folder"):
        load("mlb_ctc_pl")


def test_a_cell_as_people_save_it_is_the_same_cell(tmp_path):
    write_cell(tmp_path, "jfc_cz", ["nález", "usnesení", "nález", "nález"])
    clean = signature(run("mlb_jfc_cz", Scripted(), tmp_path), "mlb_jfc_cz")
    path = tmp_path / "mlb/jfc_cz/test.jsonl"
    rows = read_jsonl(path)
    rows[0]["label"] = " NÁLEZ "
    rows[1] = {key.upper(): unicodedata.normalize("NFD", value) for key, value in rows[1].items()}
    path.write_bytes(codecs.BOM_UTF8 + write_jsonl(path, rows[::-1]).read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert signature(run("mlb_jfc_cz", Scripted(), tmp_path), "mlb_jfc_cz") == clean


def test_an_edited_folder_is_read_again(tmp_path):
    assert (
        load("multieurlex_en", write_laws(tmp_path, [law("1", ["7"], "old")])).eval_docs[0]["text"] == "old"
    )
    assert (
        load("multieurlex_en", write_laws(tmp_path, [law("1", ["7"], "new")])).eval_docs[0]["text"] == "new"
    )


def test_the_command_line_ends_in_one_message():
    result = command(
        "--model", "dummy", "--tasks", "mlb_ctc_pl", "--metadata", "legal_mask=x", program="lm_eval"
    )
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert (
        result.stderr.splitlines()[-1] == "lm-eval-legal: legal_mask cannot be 'x'. Use one of: none, labels."
    )


@pytest.mark.parametrize("labels", [["-1", "1"], ["A+", "A-"], ["?", "yes"]])
def test_labels_that_differ_only_in_a_sign_are_not_merged(labels, tmp_path):
    with pytest.raises(LegalError, match="Spell the labels in words"):
        load("mlb_ctc_pl", write_cell(tmp_path, "ctc_pl", labels))


def test_lines_that_end_in_a_carriage_return_are_named_as_the_cause(data):
    file = data / "mlb/ctc_pl/test.jsonl"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r"))
    with pytest.raises(LegalError, match=r"line 1 .*bare carriage return"):
        load("mlb_ctc_pl", data)
