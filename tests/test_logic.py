"""Formulas, their normal form, the join operators, and the compiler, all against brute force."""

import functools
import itertools
import operator

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from alpine_core import logic
from alpine_core.errors import InputError
from alpine_core.logic import CompiledNetwork, Predicate, Relation, World, normal_form

NAMES = ["a", "b", "c"]
A, B, C = map(Predicate, NAMES)
LESS = Relation("less", ["a"], lambda x, y: x["a"] < y["a"])
LIKES = Relation("likes")


def all_of(parts):
    return functools.reduce(operator.and_, parts)


@st.composite
def relations(draw):
    reads = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=2, unique=True))
    kinds = list(itertools.product([False, True], repeat=2 * len(reads)))
    false = draw(st.sets(st.sampled_from(kinds)))
    return Relation("W", reads, lambda x, y: (*x.values(), *y.values()) not in false)


@st.composite
def clauses(draw, cycles):
    variables = ["x", "p", "q", "r", "s"][: draw(st.integers(1, 5))]
    pairs = [(draw(st.sampled_from(variables[:i])), variables[i]) for i in range(1, len(variables))]
    pairs = [pair for pair in pairs for _ in range(draw(st.sampled_from([1, 1, 2, 0])))]
    if cycles and len(variables) > 2:
        pairs += draw(st.lists(st.sampled_from(list(itertools.combinations(variables, 2))), max_size=3))
    atoms = [draw(relations())(*draw(st.permutations(pair))) for pair in pairs]
    unary = draw(
        st.lists(st.tuples(st.sampled_from([A, B, C]), st.sampled_from(variables)), min_size=1, max_size=4)
    )
    constant = draw(st.sampled_from([True, True, True, False]))
    return all_of(draw(st.permutations(atoms + [p(v) for p, v in unary]))) & constant


def formulas(cycles=False):
    return st.lists(clauses(cycles), min_size=1, max_size=3).map(lambda c: functools.reduce(operator.or_, c))


def random_worlds(count, objects, seed):
    rng = np.random.default_rng(seed)
    return World({name: rng.random((count, objects)) < 0.5 for name in NAMES})


WORLDS = st.builds(random_worlds, st.just(12), st.integers(1, 5), st.integers(0, 99))


def by_loops(formula, world):
    """The meaning of Eq. 2, with no arrays and no tables."""
    things = [{name: bool(v[i]) for name, v in world.unary.items()} for i in range(world.objects)]

    def true(clause, at):
        unary = all(at[v][name] for name, v in clause.unary)
        read = [(w, *({n: at[v][n] for n in w.reads} for v in pair)) for w, *pair in clause.binary]
        return clause.constant and unary and all(w.rule(x, y) for w, x, y in read)

    return [
        any(
            true(clause, dict(zip(clause.variables, (x, *rest), strict=True)))
            for clause in formula.clauses
            for rest in itertools.product(things, repeat=len(clause.variables) - 1)
        )
        for x in things
    ]


@given(formulas(cycles=True), st.integers(0, 99))
def test_brute_force_is_the_meaning_of_the_formula(formula, seed):
    world = random_worlds(1, 3, seed)[0]
    assert formula.holds(world).tolist() == by_loops(formula, world)


@given(formulas(cycles=True), WORLDS)
def test_normal_form_is_equivalent(formula, worlds):
    assert np.array_equal(normal_form(formula).holds(worlds), formula.holds(worlds))


@given(formulas(), WORLDS, st.booleans())
def test_compiled_network_equals_brute_force_within_the_theorems_size(formula, worlds, eager):
    network, form = CompiledNetwork(formula, eager), normal_form(formula)
    assert np.array_equal(network.holds(worlds), formula.holds(worlds))
    assert len(network.heads) == form.height
    assert all(heads <= form.width for heads in network.heads)
    assert not eager or list(network.heads) == sorted(network.heads, reverse=True)
    assert all(((state == 0) | (state == 1)).all() for state in network.trace(worlds).states)


def test_example_has_the_papers_shape_and_steps():
    form, network = normal_form(logic.EXAMPLE), CompiledNetwork(logic.EXAMPLE)
    assert (form.height, form.width) == (2, 3)
    assert [{join.child for join in layer} for layer in network.plan] == [{"y3", "y4"}, {"y1", "y2"}]
    assert CompiledNetwork(logic.EXAMPLE, eager=True).heads == (3, 1)
    _, _, w13, w14 = logic.RELATIONS
    p1, p3, p4 = map(Predicate, ["P1", "P3", "P4"])
    step_1 = p1("x") & w13("x", "u") & p3("u") & w14("x", "v") & p4("v")
    for seed in range(5):
        world = logic.example_worlds(1, seed=seed)[0]
        states = network.variables(world)
        assert np.array_equal(states[1].loc["y1"], step_1.holds(world))
        assert np.array_equal(states[2].loc["x"], logic.EXAMPLE.holds(world))


def test_relations_come_from_the_weights_alone():
    compiled, worlds = CompiledNetwork(logic.EXAMPLE), logic.example_worlds(50)
    assert logic.attention_on(compiled, logic.RELATIONS[0], worlds)[1, 0] == pytest.approx(1)
    assert not compiled.known
    for layer in compiled.layers:
        layer.query.weight.zero_()
    assert torch.allclose(compiled.trace(worlds).attention[1][..., :-1], torch.tensor(1 / 6))
    assert not np.array_equal(compiled.holds(worlds), logic.EXAMPLE.holds(worlds))


def test_one_witness_among_a_thousand_is_enough_and_a_stranger_is_not():
    network = CompiledNetwork(LESS("x", "y") & B("y"))
    a = np.arange(1000) > 0
    assert network.holds(World({"a": a, "b": np.arange(1000) == 7})).tolist() == (~a).tolist()
    assert not network.holds(World({"a": a, "b": ~a})).any()


def test_and_is_multiplied_out_and_constants_count():
    world = World(pd.DataFrame({"a": [1, 0, 0], "b": [0, 1, 0], "c": [1, 1, 1]}))
    formula = (A("x") | B("x")) & C("x")
    assert repr(formula) == "(a(x) ∧ c(x)) ∨ (b(x) ∧ c(x))"
    assert formula.holds(world).tolist() == [True, True, False]
    assert CompiledNetwork(True | formula).holds(world).all()
    assert not CompiledNetwork(False & formula).holds(world).any()


def test_normal_form_gathers_transposes_and_ties_loose_parts():
    form = normal_form(A("y") & LESS("x", "y") & LIKES("y", "x") & B("y") & A("y") & C("z"))
    assert repr(form) == "[true](x) ∧ [a ∧ b](y) ∧ [c](z) ∧ [less ∧ likesᵀ](x, y) ∧ [true](x, z)"
    assert (form.height, form.width) == (1, 2)


def test_a_relation_without_a_rule_is_read_from_the_world():
    world = World({"a": [0, 0, 1]}, {"likes": [[0, 1, 0], [0, 0, 1], [0, 0, 0]]})
    formula = LIKES("x", "y") & LIKES("y", "z") & A("z")
    assert formula.holds(world).tolist() == normal_form(formula).holds(world).tolist() == [True, False, False]


def test_a_cycle_is_refused_by_name():
    formula = A("x") | LESS("x", "p") & LESS("p", "q") & LESS("q", "r") & LESS("p", "r")
    assert not normal_form(formula).is_tree
    with pytest.raises(InputError, match=r"the cycle p – q – r – p$"):
        CompiledNetwork(formula)


LONG = all_of(LESS("x", f"y{i}") for i in range(12))
WIDE = Relation("W", list("abcdefgh"), lambda x, y: True)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: CompiledNetwork(A("x") & LIKES("x", "y")), "Assumption 3.1"),
        (lambda: CompiledNetwork(all_of(WIDE("x", f"y{i}") for i in range(300))), "weights"),
        (lambda: A("x") and B("x"), "& and |"),
        (lambda: A("x") & B, "atoms such as"),
        (lambda: all_of([A("x") | B("x")] * 11), "clauses"),
        (lambda: LESS("y", "y"), "two different variables"),
        (lambda: Relation("W", "red", lambda x, y: True), "list of names"),
        (lambda: Relation("W", ["red"]), "reads and a rule"),
        (lambda: LONG.holds(random_worlds(1, 10, 0)), "too many for brute force"),
        (lambda: A("x").holds(World({"b": [1]})), "no unary predicate 'a'"),
        (lambda: LIKES("x", "y").holds(World({"b": [1]})), "no relation 'likes'"),
        (lambda: World({"a": [0.5]}), "true or false"),
        (lambda: World({"a": [1], "b": [1, 0]}), "one shape"),
        (lambda: World({"a": []}), "at least one object"),
        (lambda: World({"a": [1, 0]}, {"likes": [1, 0]}), "shape"),
        (lambda: CompiledNetwork(LONG).holds(random_worlds(1, 5000, 0)), "attention scores"),
        (lambda: logic.JoinChainNetwork(NAMES, [2, 0]), "needs a head"),
        (lambda: logic.JoinChainNetwork(NAMES, [2], known={(0, 2): LESS}), "no head 2"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_operators_on_joins_worked_by_hand():
    related, predicate = np.array([[1, 1, 0, 0], [0, 0, 0, 0]], bool), np.array([0.2, 0.1, 0.9, 0.0])
    expected = {
        "exact OR": [1 - 0.8 * 0.9, 0],
        "union bound": [0.3, 0],
        "plain softmax": [0.15, 0.3],
        "repaired softmax": [0.6, 0],
    }
    for name, join in logic.OPERATORS.items():
        assert join(related, predicate) == pytest.approx(expected[name], abs=1e-9)


def test_only_plain_softmax_errs_on_truth_values():
    errors = logic.join_errors(logic.random_joins(8)).set_index("operator")["mean error"]
    assert errors["plain softmax"] > 0.1
    assert errors.drop("plain softmax").max() < 1e-9


@pytest.mark.parametrize("objects", [4, 16, 64])
def test_the_sum_and_the_repaired_softmax_are_never_below_the_or(objects):
    errors = logic.join_errors(logic.random_joins(objects, probabilities=True)).set_index("operator")
    assert errors["at or above the OR"].drop("plain softmax").tolist() == [1, 1]
