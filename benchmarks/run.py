"""Measures the figures of docs/speed.md. Each part prints its own lines."""

import argparse
import os
import tempfile
from pathlib import Path

from corpus import enlarge

from lm_eval_legal.multieurlex.labels import LANGUAGES

# The rows of the table, which is printed unless --parts chooses others.
TABLE = ("level_3", "classification", "architectures", "constrained", "early_stop", "likelihood")
PARTS = (*TABLE, "own-work", "memory", "preparation", "python", "report", "build")
ARCHITECTURES = ("gemma3_text", "qwen3_5_text", "qwen3_next", "qwen3_moe", "gpt_oss", "llama4_text")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, help="a data folder with some laws, --cell and ne_pl")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=TABLE)
    parser.add_argument("--backend", choices=("hf", "vllm"), default="hf")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument(
        "--random-8b", action="store_true", help="random weights, with the tokenizer of --model"
    )
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--language", default="de")
    parser.add_argument("--cell", default="ccp_nl")
    parser.add_argument("--generated", type=int, default=32, help="documents per task in the table")
    parser.add_argument("--documents", type=int, default=5000, help="documents per task in the other parts")
    parser.add_argument(
        "--window", type=int, default=8192, help="tokens in `own-work`; four times that for norms"
    )
    parser.add_argument("--architectures", nargs="+", choices=ARCHITECTURES, default=ARCHITECTURES)
    parser.add_argument("--batch-sizes", nargs="+", type=int, default=[1], help="to try for stock hf")
    parser.add_argument(
        "--reply-tokens", type=int, help="max_gen_toks on both sides; default: the task's own"
    )
    return parser.parse_args()


def print_table(parts: list[str], options: argparse.Namespace, data_dir: Path) -> None:
    import generation
    from architectures import architectures

    lm = None if parts == ["architectures"] else generation.load_model(options)
    if lm:
        generation.Work(lm, options, data_dir, "legal_sample_classification").time(limit=1)  # Warms up.
    print(f"| Work, on legal-{options.backend} | Measured |\n|---|---|")
    for part in parts:
        measure = architectures if part == "architectures" else getattr(generation, part)
        for row in measure(lm, options, data_dir):
            print("| {} | {} |".format(*row), flush=True)


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # The harness's command line turns tokenizer threads off too.
        os.environ.update(
            LM_EVAL_LEGAL_CACHE=str(scratch / "cache"), TOKENIZERS_PARALLELISM="false", TQDM_DISABLE="1"
        )
        import overhead
        import verbs

        source, language = options.data_dir, [options.language]
        if rows := [part for part in options.parts if part in TABLE]:
            print_table(
                rows, options, enlarge(source, scratch / "few", options.generated, language, [options.cell])
            )
        if "own-work" in options.parts:
            overhead.own_work(
                options,
                enlarge(source, scratch / "many", options.documents, language, [options.cell, "ne_pl"]),
            )
        if "memory" in options.parts:
            overhead.memory(
                options, enlarge(source, scratch / "all", options.documents, LANGUAGES, longest=5000)
            )
        if "preparation" in options.parts:
            overhead.preparation(options, scratch)
        for part in ("python", "report", "build"):
            if part in options.parts:
                getattr(verbs, part)(options, scratch / part)


if __name__ == "__main__":
    main()
