from support import Scripted, run, signature, write_cell


def test_signature_parts(data):
    def parts(settings=None, **options):
        return signature(run("mlb_ctc_pl", Scripted(), data, settings, **options), "mlb_ctc_pl").split("|")

    standard = parts()
    assert parts() == parts({"mask": None, "split": "dev"}) == standard
    protocols = [
        parts({"max_chars": 100}),
        parts({"prompt_lang": "en"}),
        parts({"mask": "labels"}),
        parts(num_fewshot=1),
        parts({"example_chars": 50}, num_fewshot=1),
        parts(system_instruction="A"),
        parts(system_instruction="B"),
        parts(gen_kwargs="max_gen_toks=9"),
        parts(gen_kwargs="do_sample=True,temperature=1"),
    ]
    assert {data_part for data_part, _ in protocols} == {standard[0]}
    assert len({protocol for _, protocol in [standard, *protocols]}) == 10
    subsets = [parts(limit=2), parts(samples={"mlb_ctc_pl": [2, 3]})]
    write_cell(data, "ctc_pl", ["supreme", "common", "common", "appeal_chamber", "ordinary", "supreme"])
    assert len({data_part for data_part, _ in [standard, parts(), *subsets]}) == 4
