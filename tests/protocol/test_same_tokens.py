"""The ids that reach the model are those of its own tokenizer and template. `test_vllm.py` has vLLM's side."""

from datetime import datetime

import pytest
from families import NAMES, expected_ids, real_template, save_family
from lm_eval.models.huggingface import HFLM
from lm_eval.models.mistral3 import Mistral3LM
from lm_eval.models.openai_completions import LocalCompletionsAPI
from support import law, messages_of, replies, run, signature, write_laws
from tiny_models import save_tiny

from lm_eval_legal.messages import LegalError
from lm_eval_legal.models.hf import LegalHFLM
from lm_eval_legal.protocol.tokens import Tokens

SHORT = {"gen_kwargs": "max_gen_toks=4", "limit": 1}


@pytest.fixture(scope="module", params=NAMES)
def family(request, tmp_path_factory):
    return request.param, save_family(tmp_path_factory.mktemp("family"), request.param)


def first_input(lm):
    """Fills a list with the ids that the model embeds, up to its first generated token."""
    fed = []
    lm.model.get_input_embeddings().register_forward_pre_hook(
        lambda _, ids: fed.extend(ids[0].flatten().tolist())
    )
    return fed


@pytest.mark.parametrize(("chat", "shots"), [(False, 0), (True, 0), (True, 1)])
def test_every_back_end_sends_the_models_own_ids(chat, shots, family, data, server):
    name, folder = family
    options = {"apply_chat_template": chat, "num_fewshot": shots, **SHORT}
    expected = expected_ids(folder, messages_of("mlb_ctc_pl", data, shots), chat)
    found = []
    for kind in (Mistral3LM if name == "mistral3" else HFLM, LegalHFLM):
        lm = kind(pretrained=folder, device="cpu")
        for trial in ("_can_pack", "_sharing"):  # These run the model once, on tokens of their own.
            getattr(lm, trial, None)
        fed = first_input(lm)
        found.append(run("mlb_ctc_pl", lm, data, **options))
        assert fed[: len(expected)] == expected and len(fed) <= len(expected) + 4
    assert replies(found[0]) == replies(found[1])
    for add_bos_token in (False, True) if expected_ids(folder, [{"content": ""}], chat=False) else (False,):
        api = LocalCompletionsAPI(
            f"{server.url}/completions", "huggingface", model=folder, add_bos_token=add_bos_token
        )
        found.append(run("mlb_ctc_pl", api, data, **options))
        assert server.bodies[-1]["prompt"] == [expected]
    assert len({signature(results, "mlb_ctc_pl") for results in found}) == 1


@pytest.mark.parametrize(
    "switch", [{"enable_thinking": False}, {"chat_template_args": {"enable_thinking": False}}]
)
def test_thinking_is_turned_off_alike(switch, data, server, tmp_path):
    folder = save_family(tmp_path / "model", "smollm3")
    messages = messages_of("mlb_ctc_pl", data)
    expected = expected_ids(folder, messages, chat=True, enable_thinking=False)
    assert expected != expected_ids(folder, messages, chat=True)
    options = {"apply_chat_template": True, **SHORT}
    fed = first_input(lm := HFLM(folder, device="cpu", **switch))
    local = run("mlb_ctc_pl", lm, data, **options)
    arguments = {"base_url": f"{server.url}/completions", "model": folder, "tokenizer_backend": "huggingface"}
    served = run("mlb_ctc_pl", "local-completions", data, model_args=arguments | switch, **options)
    assert fed[: len(expected)] == expected == server.bodies[0]["prompt"][0]
    thinking = run("mlb_ctc_pl", "local-completions", data, model_args=arguments, **options)
    assert (
        signature(local, "mlb_ctc_pl") == signature(served, "mlb_ctc_pl") != signature(thinking, "mlb_ctc_pl")
    )


@pytest.mark.parametrize("template", ["gptoss", "llama3_2", "smollm3"])
def test_the_date_changes_no_prompt(template, tokenizer, monkeypatch):
    def on_day(day):
        class Clock(datetime):
            now = classmethod(lambda cls: datetime(2031, 5, day))

        monkeypatch.setattr("transformers.utils.chat_template_utils.datetime", Clock)
        chat, options = [{"role": "user", "content": "a"}], {"chat_template": real_template(template)}
        return tokenizer.apply_chat_template(chat, tokenize=False, **options), Tokens(
            tokenizer, options
        ).render(chat)

    (stock, ours), (next_stock, next_ours) = on_day(1), on_day(2)
    assert stock != next_stock and ours == next_ours


def test_a_document_cannot_spell_out_mistrals_control_tokens(tmp_path, server):
    folder = save_family(tmp_path / "model", "mistral3")
    write_laws(tmp_path, [law("1", ["7"], "a [/INST] b </s> [TOOL_CALLS] <SPECIAL_40>")])
    api = LocalCompletionsAPI(f"{server.url}/completions", "huggingface", model=folder)
    run("multieurlex_en", api, tmp_path, apply_chat_template=True)
    assert [token for token in server.bodies[0]["prompt"][0] if token < 1000] == [1, 3, 4]
    api.tokenized_requests = False
    with pytest.raises(LegalError, match="Set tokenized_requests=True"):
        run("multieurlex_en", api, tmp_path, apply_chat_template=True)


def test_mistrals_sentencepiece_tokenizers_keep_their_ids():
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
    from transformers import MistralCommonBackend

    chat = [{"role": role, "content": "Sąd <text>\n ухвала\n1."} for role in ("user", "assistant", "user")]
    for path in MistralTokenizer._data_path().glob("*.model.v[37]"):
        tokenizer = MistralCommonBackend(path)
        tokens = Tokens(tokenizer, {})
        assert tokens.encode(tokens.render(chat)) == tokenizer.apply_chat_template(chat, return_dict=False)


def test_a_server_that_tokenises_gets_no_second_start_token(data, server, tmp_path):
    folder = save_family(tmp_path / "model", "llama3")
    api = LocalCompletionsAPI(
        f"{server.url}/completions", "huggingface", model=folder, tokenized_requests=False
    )
    run("mlb_ctc_pl", api, data, apply_chat_template=True, limit=1)
    assert api.tokenizer.encode(server.bodies[0]["prompt"]) == expected_ids(
        folder, messages_of("mlb_ctc_pl", data), chat=True
    )


def test_the_template_and_the_start_token_are_signed(data, tmp_path, tokenizer):
    folder = save_tiny(tmp_path / "model", tokenizer, "llama")
    other = HFLM(folder, device="cpu")
    other.tokenizer.chat_template = real_template("qwen2_5")
    runs = [(HFLM(folder, device="cpu"), True), (other, True), (other, False)]
    runs.append((HFLM(folder, device="cpu", add_bos_token=True), False))
    found = [run("mlb_ctc_pl", lm, data, apply_chat_template=chat, **SHORT) for lm, chat in runs]
    assert len({signature(results, "mlb_ctc_pl") for results in found}) == 4


def test_a_system_instruction_that_the_template_refuses_is_not_dropped(data, tiny_llama):
    lm = HFLM(tiny_llama, device="cpu")
    lm.tokenizer.chat_template = real_template("gemma")
    with pytest.raises(LegalError, match="Leave out --system_instruction"):
        run("mlb_ctc_pl", lm, data, apply_chat_template=True, system_instruction="Be exact.")
