"""An exported run, as `transformers` loads it."""

import networkx as nx
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from alpine_core import InputError, export_gpt2, train
from alpine_core.cli import main

NAMES = [
    "a",
    "b",
    "a b",
    "New York",
    "New York City",
    "C++ (x) [y]",
    "Zoë",
    '"',
    "<|endoftext|>",
    "[UNK]",
    ".",
]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def named_run():
    """The paper's form of the model: tied, with GELU and a row for each position."""
    chain = nx.path_graph(NAMES, nx.DiGraph)
    return train(chain, recipe="paper", layers=2, heads=2, width=16, steps=3, progress=False)


@pytest.mark.parametrize("which", ["small_run", "named_run"])
def test_logits_and_attention_agree(which, request, tmp_path):
    run = request.getfixturevalue(which)
    ours = run.model
    assert (ours.config.tied, ours.config.activation) == {"small_run": (False, "relu")}.get(
        which, (True, "gelu")
    )
    assert main(["export", str(run.folder), str(tmp_path)]) == 0
    theirs, loading = AutoModelForCausalLM.from_pretrained(
        tmp_path, output_loading_info=True, attn_implementation="eager"
    )
    assert not any(loading.values())
    shape = (8, ours.config.positions + 10)
    tokens = torch.randint(ours.nodes + 1, shape, generator=torch.Generator().manual_seed(0))
    seen, output = ours.activations(tokens), theirs(tokens, output_attentions=True)
    torch.testing.assert_close(output.logits, seen["logits"], atol=1e-4, rtol=0)
    torch.testing.assert_close(output.attentions[0], seen["blocks.0.attention"], atol=1e-4, rtol=0)


def test_large_tied_gelu_weights_agree_too(tmp_path):
    """Barely trained weights are too small to tell one GELU from another."""
    run = train(nodes=8, edge_prob=0.3, recipe="paper", width=16, steps=0, progress=False)
    for weight in run.model.parameters():
        weight.data.normal_(0, 0.7, generator=torch.Generator().manual_seed(weight.numel()))
    tokens = torch.arange(72).view(6, 12) * 5 % 9
    theirs = AutoModelForCausalLM.from_pretrained(export_gpt2(run, tmp_path))
    torch.testing.assert_close(theirs(tokens).logits, run.model(tokens), atol=1e-4, rtol=0)


def test_generate_gives_our_own_plan(small_run, tmp_path):
    export_gpt2(small_run, tmp_path)
    model, tokenizer = AutoModelForCausalLM.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    for source, target in small_run.split.test_pairs[:5]:
        tokens = model.generate(**tokenizer(f"{source} {target}", return_tensors="pt"), do_sample=False)[0]
        path = small_run.plan(source, target, temperature=0).path
        assert tokenizer.decode(tokens[2:], skip_special_tokens=True).split() == path


def test_each_name_is_one_token(named_run, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(export_gpt2(named_run, tmp_path))
    numbers = [named_run.graph.index(name) for name in NAMES]
    assert tokenizer.eos_token_id == len(NAMES)
    assert tokenizer.convert_tokens_to_ids(NAMES) == numbers
    assert tokenizer(NAMES, is_split_into_words=True).input_ids == numbers
    assert tokenizer("\n".join(NAMES)).input_ids == numbers
    assert tokenizer(" ".join(NAMES[1:])).input_ids == numbers[1:]
    assert tokenizer.decode(numbers) == " ".join(NAMES)
    with pytest.raises(Exception, match="UNK"):
        tokenizer("a Boston")


def test_a_word_that_is_no_name_never_passes_for_a_token_of_the_model(small_run, tmp_path):
    export_gpt2(small_run, tmp_path)
    model, tokenizer = AutoModelForCausalLM.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    with pytest.raises(IndexError):
        model(**tokenizer("a 26", return_tensors="pt"))  # TransformerLens must be able to encode "a"
    with pytest.raises(Exception, match="UNK"):
        tokenizer("b 26")
    assert len(tokenizer(tokenizer.bos_token).input_ids) > 1  # else TransformerLens would prepend it


def test_transformer_lens_gives_our_logits_for_a_plain_prompt(small_run, tmp_path):
    bridge = pytest.importorskip("transformer_lens.model_bridge", reason="TransformerLens is not installed")
    theirs = bridge.TransformerBridge.boot_transformers(str(export_gpt2(small_run, tmp_path)), device="cpu")
    torch.testing.assert_close(
        theirs("3 26 3"), small_run.model(torch.tensor([[3, 26, 3]])), atol=1e-4, rtol=0
    )


def test_only_an_unchanged_export_is_replaced(small_run, named_run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    first = contents(export_gpt2(small_run, tmp_path))
    second = contents(export_gpt2(named_run, tmp_path))
    assert first.keys() == second.keys()
    assert [name for name in first if first[name] == second[name]] == ["notes.txt"]
    (tmp_path / "model.safetensors").write_bytes(b"fine-tuned")
    with pytest.raises(InputError, match=r"model\.safetensors exists"):
        export_gpt2(small_run, tmp_path)
    assert contents(tmp_path) == second | {"model.safetensors": b"fine-tuned"}


@pytest.mark.parametrize("name", ["config.json", "alpine.json"])
def test_another_program_s_file_is_kept(small_run, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="choose another folder"):
        export_gpt2(small_run, tmp_path)
    with pytest.raises(InputError, match="not a folder"):
        export_gpt2(small_run, tmp_path / name)
    assert contents(tmp_path) == {name: b"{}"}


def test_another_planner_is_refused_in_one_line(tmp_path, capsys):
    run = train(nodes=8, edge_prob=0.3, model="join-chain", steps=1, progress=False)
    assert main(["export", str(run.folder), str(tmp_path / "out")]) == 2
    assert (
        capsys.readouterr().err == "error: only a GPT can be exported, and this is the join-chain planner\n"
    )
    assert not (tmp_path / "out").exists()
