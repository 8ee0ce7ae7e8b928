"""Two real processes on the CPU, against one."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import write_cell, write_laws


@pytest.fixture(scope="module")
def launch(tiny_llama, tmp_path_factory):
    """Gives what `ranks.py` finds in a number of processes, by the name of each run."""
    data = write_cell(
        write_laws(tmp_path_factory.mktemp("data")), "ctc_pl", ["common", "supreme", "supreme"] * 2
    )
    write_cell(data, "ne_pl", [["art. 5 k.c."]] * 3, chars=5000)

    def launch(processes, *runs):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        launcher = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", str(processes)]
        launcher += ["--main_process_ip", "127.0.0.1", "--main_process_port", str(port)]
        environment = {
            "ACCELERATE_USE_CPU": "true",
            "GLOO_SOCKET_IFNAME": "lo",
            "LM_EVAL_LEGAL_CACHE": str(data / "cache"),
        }
        done = subprocess.run(
            [
                sys.executable,
                *(launcher if processes > 1 else ()),
                Path(__file__).parents[1] / "ranks.py",
                tiny_llama,
                data,
                *runs,
            ],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return dict(json.loads(line[7:]) for line in done.stdout.splitlines() if line.startswith("RESULT"))

    return launch


@pytest.fixture(scope="module")
def alone(launch):
    found = launch(1, "hf")["hf"]
    assert found["scores"]["mlb_ne_pl"]["f1"] > 0 and "fitted" in found["signatures"]["mlb_ne_pl"]
    return found


@pytest.fixture(scope="module")
def together(launch):
    return launch(2, "hf", "legal-hf", "two nodes", "thinking")


@pytest.mark.parametrize("back_end", ["hf", "legal-hf"])
def test_data_parallel_gives_the_scores_and_signature_of_one(back_end, alone, together):
    assert together[back_end] == alone | {"shares": 2}


def test_processes_decide_together_that_a_model_reasons(together, launch):
    found = launch(1, "thinking")["thinking"]
    assert (
        found["scores"]["mlb_ctc_pl"]["truncated"] == 0 and "thinking=" in found["signatures"]["mlb_ctc_pl"]
    )
    assert together["thinking"] == found | {"shares": 2}


def test_nodes_that_would_score_the_same_documents_are_refused(together):
    assert "2 processes only 1 different ranks" in together["two nodes"]


def test_tensor_parallel_with_uneven_free_memory_gives_the_same(alone, launch):
    assert launch(2, "tensor parallel")["tensor parallel"] == alone
