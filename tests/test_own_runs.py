"""A model or a loss of one's own is an ordinary run."""

import importlib
import json
import shutil
from dataclasses import replace
from functools import partial

import cloudpickle
import numpy as np
import own_models
import pytest
import torch
from own_models import Looped, brier
from reference import trainer_for
from torch import nn

from alpine_core import InputError, RunSpec, get_run, open_run, score, train
from alpine_core.cli import main
from alpine_core.runs import Store, execute, record, sweep
from alpine_core.runs.code import label
from alpine_core.training import RECIPES, Corpus, logits_at, make_trainer

GRAPH = {"nodes": 15, "edge_prob": 0.3}
TINY = RunSpec(**GRAPH, model=Looped, steps=6)
ANY_MODEL = [name for name, recipe in RECIPES.items() if not recipe.planner and name != "multi-token"]


@pytest.fixture(scope="module")
def looped():
    return train(nodes=20, edge_prob=0.3, model=Looped, width=48, progress=False)


def test_it_learns_and_is_scored_without_dropout(looped):
    assert looped.accuracy > 0.75
    assert looped.settings["options"] == {"width": 48}
    model = open_run(looped.folder, model=Looped).model
    assert not model.training
    assert model.output.weight is model.embed.weight
    assert score(model.train(), looped.split).accuracy == looped.accuracy
    assert model.training
    assert train(nodes=20, edge_prob=0.3, model=Looped, options={"width": 48}).cached


@pytest.mark.parametrize("recipe", ANY_MODEL)
def test_with_any_recipe_a_stopped_run_ends_as_an_unbroken_one(recipe, tmp_path, monkeypatch):
    spec = replace(TINY, recipe=replace(RECIPES[recipe], batch=32), loss=brier, steps=8)
    unbroken, state = get_run(spec, runs=tmp_path / "unbroken", device="cpu"), torch.get_rng_state()
    monkeypatch.setattr(execute, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(ZeroDivisionError):
        get_run(spec, runs=tmp_path, device="cpu", progress=lambda done, _: 1 / (7 - done))
    resumed = get_run(spec, runs=tmp_path, device="cpu")
    assert resumed.provenance["cpu_seconds"] is None
    torch.testing.assert_close(resumed.model.state_dict(), unbroken.model.state_dict(), atol=0, rtol=0)
    assert not torch.equal(resumed.model.embed.weight, spec.make_model(15, 3).embed.weight)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("recipe", [*ANY_MODEL, "multi-token"])
def test_a_loss_takes_the_place_of_the_cross_entropy(recipe, layers):
    spec = RunSpec(**GRAPH, width=8, layers=layers, recipe=recipe, steps=8)
    plain, data = trainer_for(spec)

    def losses(loss):
        model = spec.make_model(15, data.paths.longest)
        return [*map(float, make_trainer(model, data.paths, 15, spec.full_recipe, 0, torch.float32, loss))]

    usual = [*map(float, plain)]
    assert losses(nn.functional.cross_entropy) == pytest.approx(usual, rel=1e-3, abs=1e-4)
    assert losses(brier)[0] < usual[0] - 1


class FirstSteps:
    """An objective of one's own: only the first step of each path is labelled."""

    replayable = False

    def __init__(self, paths, nodes, device):
        self.corpus, self.size = Corpus(paths, nodes, device), len(paths)

    def draw(self, rng, batch):
        return rng.integers(self.size, size=batch)

    def loss(self, model, indices):
        rows = self.corpus.rows(indices)
        logits, index = logits_at(model, rows[:, :3], torch.full_like(indices, 3), last=True)
        return nn.functional.cross_entropy(logits[index], rows[:, 3])


def test_the_class_of_an_objective_takes_the_place_of_the_recipes():
    run = train(**GRAPH, width=16, loss=FirstSteps, steps=40, progress=False)
    assert run.history["loss"].iloc[-1] < 1
    assert run.accuracy < 0.1  # it was never taught to stop


SOURCE = """
import torch
from torch import nn

SCALE, TABLE, CONFIG = 2.0, torch.ones(3), {"gain": 1}

def helper(x, shift=0):
    return x * SCALE + shift

def closure(k):
    return lambda x: x + k

offset = closure(0)

class Base(nn.Module):
    size = 4
    @staticmethod
    def squash(x):
        return x.tanh()

class Net(Base):
    def __init__(self, tokens):
        super().__init__()
        self.embed = nn.Embedding(tokens, tokens)

    @torch.no_grad()
    def gain(self):
        return CONFIG["gain"] * TABLE[0]

    def forward(self, tokens):
        return offset(helper(self.squash(self.embed(tokens)))) * self.gain()
"""


def defined(source, **names):
    """As a notebook's cell defines it: with no file to read the source from."""
    exec(source, names)
    return names["Net"]


@pytest.mark.parametrize(
    "edit",
    [
        ("* self.gain()", "/ self.gain()"),
        ("x * SCALE", "x / SCALE"),
        ("shift=0", "shift=1"),
        ("= 2.0", "= 3.0"),
        ("ones(3)", "zeros(3)"),
        ("ones(3)", "ones(3) + 1j"),
        ('"gain": 1', '"gain": 2'),
        ("closure(0)", "closure(1)"),
        ("size = 4", "size = 5"),
        ("tanh", "relu"),
        ("TABLE[0]", "TABLE[1]"),
    ],
    ids=str,
)
def test_any_edit_gives_another_name(edit):
    assert label(defined(SOURCE.replace(*edit))) != label(defined(SOURCE))


def test_an_edit_of_an_imported_helper_gives_another_name(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source, labels = "import my_helpers\ndef Net(tokens):\n    return my_helpers.size(tokens)", set()
    for body in ("tokens", "2 * tokens"):
        (tmp_path / "my_helpers.py").write_text(f"def size(tokens):\n    return {body}")
        importlib.invalidate_caches()
        importlib.reload(importlib.import_module("my_helpers"))
        labels.add(label(defined(source)))
    assert len(labels) == 2


def test_a_comment_or_a_copy_gives_the_same_name():
    net = defined(SOURCE, __name__="__main__")
    before = label(net)
    net(5)(torch.tensor([[1]]))
    assert before == label(net) == label(defined("# A note.\n\nembed = 'no attribute of Net'" + SOURCE))
    assert before == label(cloudpickle.loads(cloudpickle.dumps(net)))


def test_losses_that_differ_in_a_setting_have_different_names():
    def focal(gamma):
        return lambda logits, targets: gamma * logits.sum()

    losses = [
        None,
        brier,
        focal(1),
        focal(2),
        nn.CrossEntropyLoss(),
        nn.CrossEntropyLoss(label_smoothing=0.1),
    ]
    losses += [partial(nn.functional.cross_entropy, label_smoothing=each) for each in (0.1, 0.2)]
    assert len({replace(TINY, loss=loss) for loss in losses}) == len(losses)
    assert replace(TINY, loss=focal(1)) == replace(TINY, loss=focal(1))
    assert replace(TINY, loss=nn.CrossEntropyLoss) == replace(TINY, loss=nn.CrossEntropyLoss())


def test_a_spec_whose_code_has_changed_since_is_not_trained(tmp_path):
    net = defined(SOURCE)
    spec = replace(TINY, model=net)
    net.forward.__globals__["SCALE"] = 3.0
    with pytest.raises(InputError, match="not as it was when this spec was made"):
        get_run(spec, runs=tmp_path)


def test_weights_open_only_in_a_class_that_computes_the_same(tmp_path):
    folder = get_run(replace(TINY, model=defined(SOURCE)), runs=tmp_path).folder
    assert open_run(folder, model=defined(SOURCE.replace("size = 4", "size = 5"))).model
    with pytest.raises(InputError, match="Net is not the model that this run trained: with the same weights"):
        _ = open_run(folder, model=defined(SOURCE.replace("tanh", "relu"))).model
    with pytest.raises(InputError, match="Looped is not the model"):
        _ = open_run(folder, model=Looped).model


def test_a_folder_runs_no_code(looped, tmp_path):
    folder, trap = shutil.copytree(looped.folder, tmp_path / "run"), tmp_path / "named.py"
    trap.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert open_run(folder).accuracy == looped.accuracy
    with pytest.raises(InputError, match=r"open_run\(folder, model=Looped\), or --model FILE.py:Looped"):
        open_run(folder).plan("0", "5")
    manifest = json.loads((folder / "run.json").read_text())
    for name in (f"{trap}:Net", f"{trap}:Net@0"):
        manifest["spec"]["model"] = name
        del manifest["checksum"]
        manifest["checksum"] = record._checksum(manifest)
        (folder / "run.json").write_text(json.dumps(manifest))
        assert main(["plan", str(folder), "0", "5"]) == 2
    assert not (tmp_path / "ran").exists()


def test_a_sweep_sends_a_notebooks_class_to_its_workers(tmp_path):
    specs = [replace(TINY, model=defined(SOURCE, __name__="__main__"), loss=lambda x, y: brier(x, y)), TINY]
    result = sweep(specs, tmp_path, keep_weights=specs, workers=1, device="cpu", progress=False)
    assert (result.failed, result.trained) == ({}, specs)
    assert [type(Store(tmp_path).find(spec).model).__name__ for spec in specs] == ["Net", "Looped"]


def test_the_commands(tmp_path, capsys):
    file = shutil.copy(own_models.__file__, tmp_path / "mine.py")
    model, loss = ["--model", f"{file}:Looped"], ["--loss", f"{file}:brier"]
    command = [
        "train",
        "--nodes",
        "15",
        "--edge-prob",
        "0.3",
        "--train-fraction",
        "0",
        "--steps",
        "3",
        "--width",
        "8",
        *model,
        *loss,
    ]

    def trained(*more):
        assert main([*command, "--runs", str(tmp_path), "--json", *more]) == 0
        return json.loads(capsys.readouterr().out)

    folder = trained("--options", '{"loops": 1}')["run"]
    assert trained("--options", '{"loops": 1}')["cached"]
    assert open_run(folder, model=Looped).model.loops == 1
    assert main(["plan", folder, "0", "9", *model]) == 0
    assert main(["report", folder, "-o", str(tmp_path / "page.html"), *model]) == 0
    assert "A Looped model on a graph of 15 nodes" in (page := (tmp_path / "page.html").read_text("utf-8"))
    assert "repair-paths.txt --model=FILE.py:Looped --loss=FILE.py:brier" in page
    (tmp_path / "paths.txt").write_text(
        "{0} {1} {0} {1}".format(*np.argwhere(open_run(folder).graph.adjacency)[0])
    )
    assert main(["repair", folder, str(tmp_path / "paths.txt"), *model, "--runs", str(tmp_path)]) == 2
    assert "--loss FILE.py:brier" in capsys.readouterr().err
    assert main(["repair", folder, str(tmp_path / "paths.txt"), *model, *loss, "--runs", str(tmp_path)]) == 0
    capsys.readouterr()
    file.write_text(file.read_text().replace("4 * width", "2 * width"))
    assert not trained("--options", '{"loops": 1}')["cached"]


class Unmasked(Looped):
    def mask(self, length):
        return None


class LastOnly(Looped):
    def forward(self, tokens):
        return super().forward(tokens)[:, -1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": Unmasked}, "the logits of Unmasked depend on later tokens"),
        ({"model": LastOnly}, r"LastOnly must give logits \(batch, length, tokens\)"),
        ({"model": Looped(16, 20)}, "give the model's class"),
        ({"model": Looped, "lops": 3}, "unexpected keyword argument 'lops'"),
        ({"model": Looped, "loops": nn.ReLU}, "stores its options as JSON"),
        ({"model": Looped, "recipe": "multi-token"}, "Looped is no GPT"),
        ({"model": Looped, "recipe": "join-chain"}, "does not train your own model"),
        ({"model": lambda tokens: nn.ReLU()}, "has no weights to train"),
        ({"model": "join-chain", "loss": brier}, "gives no logits for a loss of your own"),
        ({"loss": "brier"}, "the loss must be a function"),
        ({"loss": nn.Bilinear(16, 16, 1)}, "a loss with weights of its own"),
        ({"options": {"loops": 2}}, "unexpected keyword argument 'loops'"),
    ],
)
def test_what_cannot_work_is_refused_by_its_cause(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train(**GRAPH, steps=2, runs=tmp_path, progress=False, **settings)
