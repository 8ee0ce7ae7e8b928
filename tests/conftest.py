import hashlib
import logging
import shutil
from dataclasses import replace

import pytest
import servers
from huggingface_hub import constants
from hypothesis import settings
from loopback import Hub, publish_archive, publish_label_file, serving
from support import SECRETS, SMOL, run, save, varied, write_cell, write_laws

from lm_eval_legal.multieurlex import source

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    monkeypatch.setenv("LM_EVAL_LEGAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("LM_EVAL_LEGAL_DATA", raising=False)
    # Each result would otherwise spend seconds listing the machine's packages.
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)
    monkeypatch.setattr(logging.getLogger("lm_eval"), "propagate", True)


@pytest.fixture
def data(tmp_path):
    folder = write_laws(tmp_path / "data")
    return write_cell(
        folder, "ctc_pl", ["common", "supreme", "common", "appeal_chamber", "ordinary", "supreme"]
    )


@pytest.fixture
def hub(monkeypatch, tmp_path):
    hub = Hub()
    with serving(hub.handler()) as hub.url:
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(source, "LABELS_URL", hub.url)
        yield hub


@pytest.fixture(scope="session")
def tokenizer():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(SMOL)


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory, tokenizer):
    """The folder of a real architecture with random weights and a real tokenizer."""
    from tiny_models import save_tiny

    return save_tiny(tmp_path_factory.mktemp("llama"), tokenizer, "llama")


@pytest.fixture
def served(hub, monkeypatch, data):
    publish_archive(hub, monkeypatch, data)
    for name in ("CONCEPTS", "TOP_LEVEL_NAMES", "ALL_NAMES"):
        file = getattr(source, name)
        content = (data / "eurovoc" / file.name).read_bytes()
        monkeypatch.setattr(source, name, replace(file, sha256=hashlib.sha256(content).hexdigest()))
        publish_label_file(hub, file, content)
    return hub


@pytest.fixture
def server(monkeypatch):
    """A server that answers `supreme` until a test changes it."""
    monkeypatch.setattr("lm_eval_legal.harness.server._FIRST_WAIT_SECONDS", 0)
    with servers.served(servers.Model()) as model:
        yield model


@pytest.fixture
def logged(data, tmp_path):
    write_cell(data, "jfc_pl", ["SENTENCE", "supreme", "supreme"])
    write_cell(data, "ne_pl", [["art. 5 k.c."], ["art. 5 k.c.", "art. 6 k.c."]] * 2)
    results = run("mlb_pl,multieurlex_l1", varied(), data, bootstrap_iters=10)
    path = save(results, tmp_path / "results", "m", model_args=SECRETS)
    shutil.rmtree(data)
    shutil.rmtree(tmp_path / "cache")
    return path
