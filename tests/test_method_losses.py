"""The consistency, Q-learning and policy-gradient losses: each against its equation, and what it learns."""

from dataclasses import replace

import numpy as np
import pytest
import reference
import torch

from alpine_core import RunSpec, get_run, make_dataset, random_dag
from alpine_core.model import GPT, ModelConfig
from alpine_core.training import OBJECTIVES, RECIPES

N, CPU = 9, torch.device("cpu")
DATA = make_dataset(random_dag(N, 0.35, seed=1, shuffled=True), 0.1, seed=1)
EDGES, END = DATA.graph.adjacency, N
INDICES = torch.arange(0, len(DATA.paths), 19)
SEQUENCES = [[path[0], path[-1], *path, END] for path in DATA.paths.take(INDICES.numpy())]


def gpt(seed=0):
    return reference.scrambled(GPT(ModelConfig(N, 16, heads=2, width=16, tied=False)), seed)


def logits_after(model, prefix):
    return reference.logits(model, torch.tensor([prefix]))[0, -1]


def surprise(model, sequence, at):
    """-log p of the token at this place, given those before it."""
    return -logits_after(model, sequence[:at]).log_softmax(0)[sequence[at]]


def drawn(objective, **how):
    """The prefixes of a step whose generator has the seed 5, by (last node, target)."""
    rows, lengths = objective.prefixes.draw(np.random.default_rng(5), **how)
    return {(row[n - 1], row[1]): row[:n] for row, n in zip(rows.tolist(), lengths, strict=True)}


def check(objective, model, plain):
    ours, weights = objective.own_loss(model, INDICES, np.random.default_rng(5)), list(model.parameters())
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=1e-4)
    for a, b in zip(torch.autograd.grad(ours, weights), torch.autograd.grad(plain, weights), strict=True):
        assert b.abs().max() > 1e-3
        torch.testing.assert_close(a, b, atol=1e-4, rtol=1e-3)


def test_the_consistency_loss_is_the_cross_entropy_against_one_join():
    model, objective = gpt(), OBJECTIVES["consistency-hard"](DATA.paths, N, CPU, weight=0.7, states=4 * N)
    model.output.weight.data[END] *= 8  # so that it says "no path" in some states
    logits = {state: logits_after(model, prefix) for state, prefix in drawn(objective, fresh=0.5).items()}
    reaches = {(k, t): k == t or bool(each.softmax(0)[END] < 0.5) for (k, t), each in logits.items()}
    assert 0.1 < np.mean(list(reaches.values())) < 0.9
    terms = []
    for (i, t), each in logits.items():
        good = [k for k in np.flatnonzero(EDGES[i]) if i != t and reaches[k, t]] or [END]
        terms.append(-each.log_softmax(0)[good].mean())
    tokens = [surprise(model, sequence, at) for sequence in SEQUENCES for at in range(1, len(sequence))]
    check(objective, model, torch.stack(tokens).mean() + 0.7 * torch.stack(terms).mean())


@pytest.mark.parametrize("name", ["q-process", "q-process-unrounded", "q-outcome"])
def test_the_q_loss_is_the_squared_bellman_error_under_the_exploring_policy(name):
    model, objective = gpt(), OBJECTIVES[name](DATA.paths, N, CPU, weight=3.0, states=N * N)
    model.output.weight.data *= 8  # so that the largest Q-values lie on both sides of a half
    prefixes = drawn(objective)
    q = {state: logits_after(model, prefix) / 12 - 1 for state, prefix in prefixes.items()}
    best = {state: min(max(values.max().item(), 0), 1) for state, values in q.items()}
    assert 0.1 < np.mean([value > 0.5 for value in best.values()]) < 0.9
    errors = []
    for (i, t), prefix in prefixes.items():
        if i == t:
            continue
        targets, on_edges = [], EDGES[prefix[2:-1], prefix[3:]].all()
        for k in range(N):
            later = 0 if k == t else best[k, t] if name.endswith("unrounded") else round(best[k, t])
            process, outcome = int(k == t) - int(not EDGES[i, k]), int(k == t and EDGES[i, k] and on_edges)
            targets.append((outcome if name == "q-outcome" else process) + later)
        targets.append(0 if name == "q-outcome" else -1)
        policy = np.full(N + 1, 0.85 / (N + 1))
        policy[t] += 0.05
        policy[:N] += 0.1 * EDGES[i] / max(1, EDGES[i].sum())
        errors.append(torch.tensor(policy).float() @ (q[i, t] - torch.tensor(targets)) ** 2)
    some = SEQUENCES[: len(SEQUENCES) // 2]
    syntax = [surprise(model, each, len(each) - 1 if row % 2 else 2) for row, each in enumerate(some)]
    check(objective, model, torch.stack(syntax).mean() + 3 * torch.stack(errors).mean())


@pytest.mark.parametrize("weight", [0.0, 0.3])
def test_the_policy_gradient_loss_is_reinforce_with_a_kl_penalty(weight):
    model, supervised = gpt(), gpt(seed=1)
    objective = OBJECTIVES["policy-gradient"](DATA.paths, N, CPU, supervised, weight=weight)
    objective.later_steps = 1
    answers, rewards = [*SEQUENCES[:3], [0, 1, 0, 5, END], [2, 3, 7, 7, 7, 7, 7]], [1, 1, 1, 0, 0]
    rows = np.array([answer + [-1] * (12 - len(answer)) for answer in answers])
    objective.rollouts = lambda *_: (rows, np.array(rewards, bool))
    terms = []
    for answer, reward in zip(answers, rewards, strict=True):
        for at in range(2, len(answer)):
            log_p, log_reference = -surprise(model, answer, at), -surprise(supervised, answer, at)
            terms.append(-(reward - weight * (log_p - log_reference).item()) * log_p)
    check(objective, model, torch.stack(terms).mean())


def trained(name, **changes):
    recipe = replace(RECIPES[name], **changes)
    spec = RunSpec(nodes=30, edge_prob=0.15, shuffled=True, train_fraction=0.05, width=64, recipe=recipe)
    return get_run(spec, published=False, device="cpu")


def test_the_consistency_term_teaches_the_hard_pairs():
    with_term, without = (trained("consistency", steps=200, states=300, weight=w) for w in (2, 0))
    assert with_term.score.where("2", "3+").accuracy > without.score.where("2", "3+").accuracy + 0.25


def test_q_learning_finds_a_plus_r_minus_1():
    run = trained("q-process", steps=300, states=300)
    values = [
        run.extras[f"q {kind}"] for kind in ("neither", "edge only", "reaches only", "edge and reaches")
    ]
    assert values == pytest.approx([-1, 0, 0, 1], abs=0.1)
    assert run.score.where("2", "3+").accuracy > 0.9


def test_the_policy_gradient_raises_the_reward():
    def reward(run):
        return np.mean([plan.valid for plan in run.plan_all(np.argwhere(run.split.trained.T).repeat(20, 0))])

    before = trained("next-token", steps=40)
    after = trained("policy-gradient", steps=120, supervised=1 / 3)  # its first stage is `before`
    assert reward(after) > reward(before) + 0.25
