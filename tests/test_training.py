from dataclasses import replace

import numpy as np
import pytest
import reference
import torch
from hypothesis import given
from reference import trainer_for

from alpine_core import RunSpec, make_dataset, score
from alpine_core.training import RECIPES, LoopSettings
from alpine_core.training.optimisers import Optimiser
from alpine_core.training.pooled import PooledTargets


@given(reference.graphs())
def test_pooled_targets_lie_in_the_observed_matrices_and_prompts_are_training_pairs(graph):
    data = make_dataset(graph, 0, 3 * graph.edges) if graph.nodes < 8 else make_dataset(graph, 0.1)
    split, objective = data.split, PooledTargets(data.paths, graph.nodes, torch.device("cpu"))
    indices = torch.from_numpy(objective.draw(np.random.default_rng(0), 200))
    labels, weights = objective.targets(indices[0], indices[1])
    torch.testing.assert_close(weights.sum(1), torch.ones(200))
    for row, length, tokens, shares in zip(
        objective.prefixes(*indices).tolist(), indices[1], labels, weights, strict=True
    ):
        source, target, current, following = row[0], row[1], row[length - 1], tokens[shares > 0].numpy()
        assert split.trained[target, source]
        assert not split.tested[target, source]
        if length == 2 or current == target:
            assert following.tolist() == [source if length == 2 else graph.nodes]
        else:
            assert split.observed_adjacency[current, following].all()
            assert split.observed_reachability[target, following].all()


def test_the_paper_recipe_is_the_authors_loop():
    """Twenty steps of ours against a loop written from their settings, on the same batches."""
    spec = RunSpec(nodes=20, edge_prob=0.3, width=16, recipe="paper", steps=20)
    (trainer, _), (other, data) = trainer_for(spec), trainer_for(spec)
    plain, batches, draw = other.model, [], trainer.objective.draw
    trainer.objective.draw = lambda rng, size: batches.append(draw(rng, size)) or batches[-1]
    list(trainer)
    decayed = {name: "blocks" in name and weight.ndim == 2 for name, weight in plain.named_parameters()}
    groups = [
        {"params": [weight], "weight_decay": 0.1 * decayed[name]} for name, weight in plain.named_parameters()
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.95))
    for step, indices in enumerate(batches):
        assert len(indices) == 1024
        for group in optimiser.param_groups:
            group["lr"] = 0 if step == 0 else 5e-5 + 4.5e-4 * (1 + np.cos(np.pi * (step - 1) / 19)) / 2
        rows = torch.from_numpy(data.paths.take(indices).padded(20))
        labels = rows[:, 1:].masked_fill(rows[:, :-1] == 20, -100)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(reference.logits(plain, rows[:, :-1]).mT, labels).backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
        optimiser.step()
    torch.testing.assert_close(trainer.model.state_dict(), plain.state_dict(), atol=2e-6, rtol=0)
    paper = RECIPES["paper"]
    assert [paper.rate(step, paper.steps) for step in (250, 500, 10_000)] == pytest.approx([0.5, 1, 0.1])


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_follows_torchs_own(shape):
    generator = torch.Generator().manual_seed(0)
    layer, theirs = torch.nn.Linear(*shape[::-1], bias=False), torch.ones(shape, requires_grad=True)
    ours = torch.nn.init.ones_(layer.weight)
    optimiser = Optimiser(layer, LoopSettings(3, 1, 0, matrix_rate=0.1, weight_decay=0.2), torch.float32)
    optimiser.set_rates(1)
    reference = torch.optim.Muon([theirs], 0.1, 0.2, 0.9)
    for _ in range(3):
        ours.grad = torch.randn(shape, generator=generator)
        theirs.grad = ours.grad.clone()
        optimiser.step(), reference.step()
    assert (ours - 1).abs().max() > 0.1
    torch.testing.assert_close(ours, theirs, atol=0.005, rtol=0)  # theirs rounds to bfloat16


def test_fast_reaches_the_papers_accuracy_on_shuffled_labels():
    trainer, data = trainer_for(RunSpec(nodes=100, shuffled=True), dtype=None)
    assert score(trainer.model, data.split, trials=1).accuracy < 0.05
    list(trainer)
    assert score(trainer.model, data.split).accuracy > 0.95


def test_bfloat16_gives_nearly_the_float32_loss_and_gradients():
    spec = RunSpec(
        nodes=30, layers=2, heads=2, width=24, recipe=replace(RECIPES["paper"], batch=64, clip=None)
    )
    trainers = [trainer_for(spec, dtype=dtype)[0] for dtype in (torch.float32, torch.bfloat16)]
    for trainer in trainers:
        reference.scrambled(trainer.model)
    exact, rounded = (next(iter(trainer)) for trainer in trainers)
    assert rounded.item() == pytest.approx(exact.item(), rel=0.01)
    exact, rounded = (
        torch.cat([w.grad.flatten() for w in trainer.model.parameters()]) for trainer in trainers
    )
    assert 0 < (exact - rounded).norm() < 0.1 * exact.norm()
