"""Training and decoding compute `forward`, whatever has been done to the GPT."""

import shutil
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import reference
import torch
from torch import nn

import alpine_core
from alpine_core import InputError, RunSpec, export_gpt2, open_run, train
from alpine_core.evaluation.decode import as_planner
from alpine_core.model import GPT, Block, Cache, ModelConfig, is_stock, stock
from alpine_core.report.playground import playground
from alpine_core.training import RECIPES, logits_at

CONFIG = ModelConfig(9, 8, layers=2, heads=2, width=8)
TINY = {"nodes": 12, "edge_prob": 0.3, "width": 8, "steps": 4, "progress": False}


class Mute(Block):
    def attend(self, x):
        return 0 * super().attend(x)


class WithMuteBlocks(GPT):
    block = Mute


class Cold(GPT):
    def forward(self, tokens):
        return 3 * super().forward(tokens)


def doubled(module, inputs, output):
    return 2 * output


EDITS = {
    "a hook on attention": lambda model, _: model.blocks[0].attention.register_forward_hook(doubled),
    "a hook on the model": lambda model, _: model.register_forward_hook(doubled),
    "a hook before a part": lambda model, _: model.blocks[1].up.register_forward_pre_hook(lambda _, x: -x[0]),
    "a method of the class": lambda _, patch: patch.setattr(Block, "attend", lambda self, x: x),
    "a method of one block": lambda model, _: setattr(model.blocks[0], "feed_forward", torch.tanh),
    "another block": lambda model, _: model.blocks.__setitem__(0, Mute(CONFIG)),
    "one more block": lambda model, _: model.blocks.append(model.blocks[0]),
    "another part": lambda model, _: setattr(model.blocks[0], "values", nn.ReLU()),
    "a bias": lambda model, _: setattr(model.blocks[0].down, "bias", nn.Parameter(torch.arange(8.0))),
    "other heads": lambda model, _: setattr(model.blocks[1], "heads", 4),
    "a subclass": lambda model, _: setattr(model, "__class__", Cold),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_reaches_training_and_decoding(edit, monkeypatch):
    model, tokens = reference.scrambled(GPT(CONFIG)), torch.tensor([[1, 5, 1, 3, 5], [2, 4, 2, 4, 9]])
    before = model(tokens)
    assert is_stock(model)
    EDITS[edit](model, monkeypatch)
    after = model(tokens)
    assert (after - before).abs().max() > 0.01
    logits, index = logits_at(model, tokens, torch.tensor([5, 5]))
    torch.testing.assert_close(logits[index], after)
    torch.testing.assert_close(as_planner(model).next_logits(tokens, Cache()), after[:, -1])


@pytest.mark.parametrize("name", [name for name, recipe in RECIPES.items() if not recipe.planner])
def test_a_hook_fires_in_every_step_and_changes_no_loss(name):
    spec = RunSpec(nodes=12, edge_prob=0.3, width=8, steps=8, recipe=name)
    (plain, _), (hooked, _), calls = reference.trainer_for(spec), reference.trainer_for(spec), set()
    hooked.model.blocks[0].attention.register_forward_hook(lambda *_: calls.add(hooked.done))
    assert list(map(float, hooked)) == pytest.approx(list(map(float, plain)), rel=1e-3, abs=1e-4)
    assert calls == set(range(8))


def test_a_hook_on_every_module_is_noticed():
    with nn.modules.module.register_module_forward_hook(doubled):
        assert not is_stock(GPT(CONFIG))


def test_the_fast_path_is_taken_by_a_gpt_as_people_use_it():
    assert stock.SOURCE == stock.STOCK_SOURCE, "gpt.py has changed: see STOCK_SOURCE"
    model = GPT(CONFIG)
    model.activations(torch.tensor([[1, 2]]))
    model.load_state_dict(GPT(CONFIG, seed=1).state_dict())
    assert all(map(is_stock, [deepcopy(model), model.eval().double().requires_grad_(False)]))


def test_a_replaced_method_gives_another_run_which_opens_only_with_it(tmp_path, monkeypatch):
    original = train(**TINY, runs=tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Block, "attend", lambda self, x: x)
        edited = train(**TINY, runs=tmp_path)
        assert not edited.cached
        assert isinstance(open_run(edited.folder).model, GPT)
    with pytest.raises(InputError, match="gives other logits"):
        _ = open_run(edited.folder).model
    assert train(**TINY, runs=tmp_path).folder == original.folder


def test_an_edit_of_the_file_is_trained(tmp_path):
    source = shutil.copytree(Path(alpine_core.__file__).parent, tmp_path / "alpine_core") / "model" / "gpt.py"
    source.write_text(source.read_text().replace("x = x + self.attend(x)", "x = x + 1 / 0"))
    script = (
        "from alpine_core import RunSpec\nfrom reference import trainer_for\n"
        "spec = RunSpec(nodes=30)\nprint(spec.name)\nnext(iter(trainer_for(spec)[0]))"
    )
    shutil.copy(reference.__file__, tmp_path)
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "ZeroDivisionError" in done.stderr
    assert done.stdout.startswith("dag30-")
    assert done.stdout.strip() != RunSpec(nodes=30).name


def test_a_subclass_that_passes_its_arguments_on_gets_the_seed():
    class Wrapped(GPT):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)

    ours, usual = (RunSpec(nodes=9, model=model, seed=5).make_model(9, 3) for model in (Wrapped, "gpt"))
    assert torch.equal(ours.embed.weight, usual.embed.weight)


def test_a_subclass_is_built_as_the_gpt_is_and_never_passed_off_as_it(tmp_path):
    run = train(**TINY, model=WithMuteBlocks, layers=2, recipe="multi-token", runs=tmp_path)
    assert [type(block) for block in run.model.blocks] == [Mute, Mute]
    assert run.model.config.width == 8
    assert open_run(run.folder).spec == run.spec
    assert np.isfinite(run.history["loss"].iloc[-1])
    with pytest.raises(InputError, match="this is the WithMuteBlocks model"):
        export_gpt2(run, tmp_path / "gpt2")
    with pytest.raises(InputError, match="which this WithMuteBlocks is not"):
        playground(run)
