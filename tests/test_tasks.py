"""One kind of task: paths, formulas and one of the reader's own go through the same loop and store."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from own_models import Looped

from alpine_core import InputError, RunSpec, get_run, logic, open_run, train, write_report
from alpine_core.runs import sweep
from alpine_core.tasks import FormulaTask, Task


@dataclass(frozen=True)
class GraphInPrompt(Task):
    """Two edges out of one source, a new pair in every example, and a target: `s a s b t`, then `s t`."""

    nodes: int = 6
    size = 2**62

    @property
    def tokens(self):
        return self.nodes + 1

    @property
    def max_length(self):
        return 8

    def sequence(self, number):
        rng = np.random.default_rng(number)
        source, *ends = rng.permutation(self.nodes)[:3]
        target = rng.choice(ends)
        return [source, ends[0], source, ends[1], target, source, target, self.nodes]

    def examples(self, seed, device):
        return self

    def batch(self, indices):
        rows = torch.tensor([*map(self.sequence, indices.tolist())], device=indices.device)
        return rows[:, :-1], rows[:, 1:], (torch.arange(7, device=rows.device) >= 4).expand(len(rows), -1)

    def tests(self, seed):
        prompts = np.array([self.sequence([seed, number])[:5] for number in range(100)])
        return prompts, np.where(prompts[:, 4] == prompts[:, 1], "first edge", "second edge")

    def judge(self, prompts, answers):
        return (answers[:, :2] == prompts[:, [0, 4]]).all(1) & (answers[:, 2] == self.nodes)


@pytest.mark.parametrize("settings", [{"width": 32}, {"model": Looped}], ids=["GPT", "own"])
def test_a_task_of_ones_own_is_an_ordinary_run(settings, tmp_path):
    task = GraphInPrompt()
    run = train(task=task, steps=200, runs=tmp_path, progress=False, **settings)
    assert run.history["accuracy"].iloc[0] < 0.2
    assert run.history["accuracy"].iloc[-1] == pytest.approx(run.accuracy, abs=1e-4)
    assert run.accuracy > 0.9
    assert run.by_group["tests"].to_dict().keys() == {"first edge", "second edge"}
    assert train(task=GraphInPrompt(6), steps=200, runs=tmp_path, **settings).cached
    assert replace(run.spec, task=GraphInPrompt(7)) != run.spec
    bare = open_run(run.folder)
    assert bare.by_group.equals(run.by_group)
    with pytest.raises(InputError, match=r"open_run\(folder, task=GraphInPrompt\)"):
        _ = bare.model
    again = open_run(run.folder, task=task, model=settings.get("model"))
    assert task.score(again.model, 0)["right"].sum() == round(run.by_group.prod(axis=1).sum())


def test_the_loss_mask_keeps_the_prompt_out_of_the_loss():
    task = GraphInPrompt()
    spec, indices = RunSpec(task=task, width=8), torch.arange(20)
    model = spec.model_for(task.tokens, task.max_length)
    tokens, labels, _ = task.batch(indices)
    plain = torch.nn.functional.cross_entropy(model(tokens)[:, 4:].mT, labels[:, 4:])
    torch.testing.assert_close(task.trainer(model, spec.full_recipe, 0).objective.loss(model, indices), plain)


def test_paths_scored_as_any_task_agree_with_their_own_score(small_run):
    task = small_run.spec.make_task()
    counts = Task.score(task, small_run.model, 0).set_index("group")
    theirs = small_run.by_group.query("tests > 0")
    assert counts["tests"].equals(theirs["tests"])
    assert counts["right"].sum() / counts["tests"].sum() == pytest.approx(small_run.accuracy, abs=0.08)


def test_a_formula_runs_accuracy_is_balanced_accuracy_on_new_worlds(tmp_path):
    spec = RunSpec(task=FormulaTask(5), model="join-network", options={"heads": (2, 2)}, steps=60, seed=3)
    assert sweep([spec], tmp_path, keep_weights=[spec], workers=1, progress=False).trained == [spec]
    run, worlds = open_run(tmp_path / spec.name), logic.example_worlds(500, 5, 3, "test")
    assert run.spec == spec
    assert (
        0.6 < run.accuracy == pytest.approx(logic.balanced_accuracy(run.model.network, logic.EXAMPLE, worlds))
    )
    share = max(logic.attention_on(run.model.network, logic.RELATIONS[0], worlds).values())
    assert run.extras["W01"] == pytest.approx(share, abs=1e-4)
    with pytest.raises(InputError, match="this is for runs on paths"):
        write_report(run, tmp_path / "page.html")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"nodes": 10}, "nodes: this is for paths"),
        ({"recipe": "consistency"}, "consistency-hard is for paths"),
        ({"model": "join-chain"}, "unknown model 'join-chain': choose from gpt, join-network"),
        ({"model": "join-network", "options": {"known": ["W9"]}}, "some of the example's"),
        ({"task": FormulaTask}, "a task is a dataclass and a Task"),
    ],
)
def test_what_does_not_suit_a_task_is_refused(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        get_run(RunSpec(**{"task": FormulaTask(), "steps": 1} | settings), runs=tmp_path)
