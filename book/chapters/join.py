# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Attention as a join
#
# ALPINE's GPT is poor at putting two facts together: it sees that $a$ reaches $b$ and that $b$ reaches $c$,
# and does not learn that $a$ reaches $c$. **Is attention unable to chain facts, or never taught to?**
# The Join-Chain paper ([Zhang et al., 2022](bibliography.md)) argues that chaining is just what attention is
# built for: a head does one step of logic, called a *join*, and a stack of layers does a chain of them.
#
# We turn its theorem into a compiler from formulas to weights, see what softmax gets wrong, and then ask
# whether gradient descent finds those weights.

# %% tags=["parameters"]
# A change to any of these retrains 90 small networks: in about 40 minutes, or four with steps = 400.
objects = 6  # in each world, 4 to 32
seed = 0
steps = None  # of training; by default the recipe's

# %% jupyter={"source_hidden": true} tags=["setup"]
# Set-up
from functools import partial

import numpy as np
import pandas as pd

from alpine_core import InputError, logic, random_dag, viz
from alpine_core.logic import Predicate, Relation, World
from alpine_core.paper import book_run, scorecard
from alpine_core.paper import join_study as study
from alpine_core.viz.logic import draw_join_network, draw_tree
from alpine_core.words import counted

OPERATOR_COLOURS = dict(zip(logic.OPERATORS, ["grey", "blue", "orange", "green"], strict=True))


def skeleton(plan, **options):
    heads = [[f"join {logic.conjunction(join.links)}" for join in layer] for layer in plan]
    return draw_join_network(heads, **options)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: a formula and its network
def tree_and_network(stage):
    example = logic.normal_form(logic.EXAMPLE)
    plan, (tree,) = example.plan(), example.trees
    joins = plan[stage - 1] if 1 <= stage <= len(plan) else []
    lit = [(join.parent, join.child) for join in joins]
    captions = [
        "The input: what is true of each object by itself, such as P0 to P4.",
        "Layer 1 folds the leaves y3 and y4 into y1, with one head for each edge.",
        "Layer 2 folds y1 and y2 into x. P0 and P2 have waited on the skip connection.",
        "The output: all that the tree says has been gathered at its root, x.",
    ]
    return viz.panels(
        draw_tree(tree.nodes, tree.edges, lit=lit, title="A formula, as a tree"),
        skeleton(plan, lit=stage, title="The network that computes it"),
    ), f"The paper’s example, which this chapter explains. {captions[stage]}"


stages = {"input": 0, "layer 1": 1, "layer 2": 2, "output": 3}
viz.explore(tree_and_network, stage=viz.Slider("Stage", stages, default=1))

# %% [markdown]
# ## Formulas and worlds
#
# A **world** is a set of $S$ objects. A *unary predicate* $P(y)$ is true or false of each object, and a
# *relation* $W(x, y)$ of each pair. The **join** of the two is a new unary predicate, "$x$ is related to
# something that has $P$":
#
# $$ (W \bowtie P)(x) \;=\; \exists y \;\; W(x, y) \wedge P(y). $$
#
# Read $\exists y$ as "there is a $y$ such that", $\wedge$ as AND and $\vee$ as OR. If $W$ is "owns" and $P$
# is "is a dog", their join is "owns a dog". Join "lives next to" with that, and you have chained two facts.
#
# The paper's example (its Eq. 1) has four joins hidden in it. Each part, such as $P_0(x)$, is an *atom*:
#
# $$
# \begin{aligned}
# P(x) = {} & \exists y_1, y_2, y_3, y_4 \;\; P_0(x) \\
# & \wedge W_{01}(x, y_1) \wedge P_1(y_1) \\
# & \wedge W_{02}(x, y_2) \wedge P_2(y_2) \\
# & \wedge W_{13}(y_1, y_3) \wedge P_3(y_3) \\
# & \wedge W_{14}(y_1, y_4) \wedge P_4(y_4).
# \end{aligned}
# $$
#
# The network will be told only the unary predicates, so it must be able to work out the relations from
# them. That is the paper's **Assumption 3.1**, which we read as: $W(x, y)$ is a function of the unary
# predicates of $x$ and of $y$. The paper names no relations, so we choose some. Each says that two objects
# differ in one trait.


# %%
def differ(name, trait):
    return Relation(name, reads=[trait], rule=lambda x, y: x[trait] != y[trait])


P0, P1, P2, P3, P4 = (Predicate(f"P{i}") for i in range(5))
W01, W02 = differ("W01", "red"), differ("W02", "round")
W13, W14 = differ("W13", "big"), differ("W14", "shiny")

formula = (
    P0("x")
    & (W01("x", "y1") & P1("y1"))
    & (W02("x", "y2") & P2("y2"))
    & (W13("y1", "y3") & P3("y3"))
    & (W14("y1", "y4") & P4("y4"))
)
worlds = logic.example_worlds(500, objects=6, seed=seed)
truth = formula.holds(worlds)  # tries every choice of y1, y2, y3 and y4
print(f"true of {truth.mean():.0%} of {truth.size:,} objects")

# %% [markdown]
# `"x"` is the free variable, and every other is bound by $\exists$. With `|` as well as `&`, this gives all
# of the paper's Eq. 2: an OR of *clauses*, each an AND of atoms and of a constant. Brute force tries $S^4$
# choices for each $x$ here. It is slow but plainly right, and all that follows is held to it.
#
# ## From a formula to a tree
#
# **Theorem 3.1** says that each clause can be written as a graph: a node for each variable, with one unary
# predicate on it, and an edge for each related pair, with one relation on it.
#
# *Why.* AND does not care about order or repeats. So gather the atoms on each variable into one predicate,
# and those on each pair into one relation. An atom that points the wrong way, $W(y, x)$, is the transposed
# relation $W^\top(x, y)$. A variable with no atom gets the predicate that is always true, and a part that
# nothing ties to $x$ hangs from $x$ by the relation that is always true.

# %%
scattered = P1("y1") & W01("x", "y1") & W02("y1", "x") & P2("y1")
logic.normal_form(scattered | P0("x") & P3("y2"))

# %% [markdown]
# A formula is **tree-shaped** (the paper's class FOET) if each of these graphs is a tree. With $x$ as the
# root, its **height** $L$ is the most edges from the root to a leaf, and its **width** $H$ is the number of
# leaves in all its trees.

# %%
form = logic.normal_form(formula)
print(f"a tree: {form.is_tree}; height {form.height}; width {form.width}")

# %% [markdown]
# Trees matter because a leaf appears in only one relation. Its $\exists$ can move inwards, where it makes a
# join, and the result is one more unary predicate of its parent. Then the parent is a leaf:
#
# $$
# \begin{aligned}
# P_1' &= P_1 \wedge (W_{13} \bowtie P_3) \wedge (W_{14} \bowtie P_4), \\
# P &= P_0 \wedge (W_{01} \bowtie P_1') \wedge (W_{02} \bowtie P_2).
# \end{aligned}
# $$
#
# Four joins of $S^2$ pairs each have replaced $S^5$ trials. On a cycle this fails. In a triangle, $y_2$ must
# suit $x$ and $y_1$ at once, and a join looks at only one of them. Such a formula is refused:

# %%
try:
    logic.CompiledNetwork(W01("x", "y1") & W13("y1", "y2") & W02("y2", "x"))
except InputError as error:
    print(error)

# %% [markdown]
# The paper cares about trees because sentences have them: a word's modifiers hang from it as children do.
# Here is "a dog with a red collar chased a cat", said of an event $x$.

# %%
chase, dog, cat, collar, red = map(Predicate, ["chase", "dog", "cat", "collar", "red"])
subject, obj, wears = map(Relation, ["subject", "object", "with"])
sentence = logic.normal_form(
    chase("x")
    & (subject("x", "y1") & dog("y1"))
    & (obj("x", "y2") & cat("y2"))
    & (wears("y1", "y3") & red("y3") & collar("y3"))
)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the sentence
viz.show(
    draw_tree(sentence.trees[0].nodes, sentence.trees[0].edges, height=280),
    f"“A dog with a red collar chased a cat” has height {sentence.height} and width {sentence.width}. "
    "Each edge is a join: first find the dogs with red collars, and then the chases that they did.",
)

# %% [markdown]
# ## Is attention a join?
#
# An attention head computes $Z = AV$. Section IV puts the relation in $A$ and the predicate in $V$, and
# reads × as AND and + as OR:
#
# $$ z_x = \sum_y W(x, y)\, P(y). $$
#
# This counts the *witnesses*: the neighbours of $x$ that have $P$. Capped at 1, it is exactly the OR. If
# $W$ and $P$ are probabilities, it is the **union bound**, which is never below the chance of the OR.
#
# But a Transformer's $A$ is a softmax, whose rows sum to 1, and that breaks two things.
#
# 1. It gives the *share* of neighbours that are witnesses. One witness among four is 0.25, not 1.
# 2. An object with no neighbour must still attend somewhere, so it hears from strangers.
#
# Two repairs mend this. A **null token**, with score 0 and value 0, takes the attention that has nowhere to
# go. And since one witness has a share of at least $1/S$, the join is $\min(1, S z)$.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: five joins, four ways
has_p = np.array([1, 1, 1, 0, 0, 0])
neighbours = {"1 of 1": [0], "3 of 4": [0, 1, 2, 3], "1 of 4": [0, 3, 4, 5], "0 of 2": [3, 4], "0 of 0": []}
related = np.array([np.isin(range(6), row) for row in neighbours.values()])
cases = pd.DataFrame({name: operator(related, has_p) for name, operator in logic.OPERATORS.items()})
cases["witnesses among the neighbours"] = list(neighbours)
cases = cases.melt("witnesses among the neighbours", var_name="operator", value_name="result").round(3)
viz.show(
    viz.bars(cases, "witnesses among the neighbours", "result", by="operator", colours=OPERATOR_COLOURS),
    "Five joins in a world of six objects, three of which have P. Plain softmax is the odd one out: it gives "
    "more to an object with no neighbour at all than to one with a real witness among four.",
)

# %% [markdown]
# Now let $P$ be a probability, as it is inside a trained network.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the operators on random joins
def operators(size):
    kinds = {"truth values": False, "probabilities": True}
    joins = {kind: logic.random_joins(size, soft, seed) for kind, soft in kinds.items()}
    points = joins["probabilities"].head(100).round(3)
    points = points.melt(["neighbours", "exact OR"], var_name="operator", value_name="result")
    scatter = viz.lines(points, "exact OR", "result", by="operator", join=False, colours=OPERATOR_COLOURS)
    scatter.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": viz.COLOURS["grey"], "width": 1})
    tables = [
        viz.table(logic.join_errors(table), formats={"at or above the OR": ".0%"}, title=f"On {kind}")
        for kind, table in joins.items()
    ]
    return viz.panels(scatter, *tables, columns=1), (
        f"Random joins among {size} objects, with two neighbours on average. The tables cover 2,000 joins, "
        "and the plot 100 on probabilities; an upper bound stays on or above its diagonal. The repaired "
        "softmax is exact on truth values. On probabilities it is a bound, but a loose one in a large world."
    )


viz.explore(operators, size=viz.Slider("Objects", [4, 8, 16, 64, 256], live=range(2, 501)))

# %% [markdown]
# So the sum in the paper's Eq. 5 is the union bound, and a Transformer's attention is that sum divided by the
# number of neighbours. It needs the repairs to be a join.
#
# ## Theorem 3.2, as a compiler
#
# A **join-chain network** keeps a vector for each object. A layer has several *join heads*, a *skip
# connection* that carries the vector past them, and an *aggregation* that combines the two. A feed-forward
# layer gives the answer.
#
# **Theorem 3.2.** Under Assumption 3.1, a network of $L$ layers and $H$ heads can express every tree-shaped
# formula of height at most $L$ and width at most $H$.
#
# *Our proof, which is also the compiler.*
#
# 1. **Input.** Keep one number for each variable: the AND of its unary predicates. Keep another for each
#    *kind* of object, a combination of the traits that a relation reads. An AND of $n$ zeros and ones is
#    one ReLU, of their sum minus $n - 1$.
# 2. **A head for each edge.** The key of $y$ is its kind, one-hot. The query of $x$ is its row in the
#    relation's truth table. Scaled and shifted, their product is $+40$ where $W(x, y)$ holds and at most
#    $-40$ elsewhere, so softmax needs no mask. The value is the child's number, and the two repairs make
#    the result a join. (For $\min(1, Sz)$ we use $\tanh(gSz)$, which has a gradient; here $g$ is large.)
# 3. **Aggregation.** AND each join into the parent's number, which the skip connection has brought.
# 4. **Counting.** A layer takes the edges of one depth, deepest first, so $L$ layers take them all. Edges of
#    one depth lead to different leaves, so a layer needs at most $H$ heads.
# 5. **Output.** The feed-forward layer is the OR of the roots. ∎

# %%
network = logic.CompiledNetwork(formula)
print("heads in each layer:", network.heads)
print("disagreements with brute force:", (network.holds(worlds) != truth).sum())

# %% [markdown]
# The example has width 3 and runs on 2 heads: the theorem says what is enough, not what is needed. Here are
# the compiled weights at work in one world.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the example, layer by layer
def layer_by_layer(layer, size):
    some = logic.example_worlds(50, size, seed)
    world = some[form.holds(some).std(axis=1).argmax()]  # the one whose answers are the most evenly split
    states, names = network.variables(world), [str(i) for i in range(size)]

    def matrix(values, title, y, levels=("false", "true")):
        hover = "{row} of object {column}: {kind}"
        return viz.heatmap(values, x="object", y=y, levels=levels, hover=hover, title=title)

    if layer == 0:
        given = pd.DataFrame(world.unary).T.astype(int)
        return viz.panels(
            matrix(given, "The world", "predicate"), matrix(states[0], "The state", "variable")
        ), ("The input. Each variable’s row starts as its own predicate: x as P0, y1 as P1, and so on.")
    joins, attention = network.plan[layer - 1], network.trace(world).attention[layer - 1]
    heads = [
        viz.heatmap(
            weights.numpy().round(3),
            columns=[*names, "∅"],
            x=f"attends to, as {join.child}",
            y=f"object, as {join.parent}",
            value="attention",
            limits=(0, 1),
            boxed=np.pad(join.links[0].relation.matrix(world), ((0, 0), (0, 1))),
            boxed_name="related pair",
            title=f"Head for {join.links[0]}",
        )
        for join, weights in zip(joins, attention, strict=True)
    ]
    parent, (first, second) = joins[0].parent, (join.child for join in joins)
    kept = ", ".join(map(str, np.flatnonzero(states[layer].loc[parent]))) or "none"
    changed = 2 * states[layer - 1].astype(int) - states[layer].astype(int)
    state = matrix(changed, "The state", "variable", ["false", "true", "ruled out by this layer"])
    return viz.panels(*heads, state), (
        f"Layer {layer}. Each head attends to exactly its relation, or else to the null token ∅. An object "
        f"stays true in row {parent} if the first head shows it an object that is true in row {first}, and "
        f"the second one that is true in row {second}. Those that stay: {kept}."
        + (" This row is the answer, P(x)." if parent == "x" else "")
    )


viz.explore(
    layer_by_layer,
    layer=viz.Slider("Stage", {"input": 0, "layer 1": 1, "layer 2": 2}, default=1),
    size=viz.Slider("Objects", sorted({4, 6, 10, 20, objects}), default=objects, live=range(2, 61)),
)

# %% [markdown]
# ## Can it be learned?
#
# The pages that we had argue by proof, and ALPINE is a warning that what a network *can* express and what
# it *learns* are different things. So we start the same network from random weights, and show it worlds in
# which each object is labelled with $P(x)$. It is told nothing about the relations or the inner joins.

# %%
seen = logic.example_worlds(8192, objects, seed, purpose="training")
new = logic.example_worlds(500, objects, seed, purpose="test")

student = logic.JoinChainNetwork(logic.FEATURES, heads=[3, 3], seed=seed)
losses = list(logic.training(student, formula, seen, steps, seed))
score = logic.balanced_accuracy(student, formula, new)
print(f"{score:.3f} on new worlds, after {len(losses)} steps")

# %% [markdown]
# The score is **balanced accuracy**: the mean of the accuracies on the objects for which $P$ is true and on
# those for which it is false, so that guessing scores 0.5. Did the heads become the four relations?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: what the heads attend to
def learned_heads(layers, heads, size, draw):
    trained, unseen = student, logic.example_worlds(500, size, draw, "test")
    if (layers, heads, size, draw) != (2, 3, objects, seed):
        trained = logic.JoinChainNetwork(logic.FEATURES, [heads] * layers, seed=draw)
        trainer = logic.training(
            trained, formula, logic.example_worlds(8192, size, draw, "training"), steps, draw
        )
        for _ in trainer:
            viz.progress(trainer.done, trainer.steps)
    shares = pd.DataFrame({w.name: logic.attention_on(trained, w, unseen) for w in logic.RELATIONS}).T
    figure = viz.heatmap(
        shares,
        columns=[f"{layer + 1}.{head + 1}" for layer, head in shares.columns],
        x="layer.head",
        y="relation",
        value="share of attention",
        limits=(0.35, 1),
        annotate=".2f",
    )
    found = ", ".join(shares.index[shares.max(axis=1) >= 0.8]) or "none"
    return figure, (
        "How much of each head’s attention to objects falls on each relation. The network scores "
        f"{logic.balanced_accuracy(trained, formula, unseen):.3f} (join recipe). A compiled head has 1 on "
        f"its relation, and uniform attention about {(1 - 1 / size) / 2:.2f} on each. Relations "
        f"that get 0.8 or more from some head: {found}."
    )


viz.explore(
    learned_heads,
    layers=viz.Slider("Layers", [2], live=range(1, 5)),
    heads=viz.Slider("Heads", [3], live=range(1, 7)),
    size=viz.Slider("Objects", [objects], live=range(4, 33)),
    draw=viz.Slider("Seed", [seed], live=range(100)),
)

# %% [markdown]
# ### Layers and heads
#
# If training used a layer for each level of the tree and a head for each edge, accuracy would rise until
# about $L = 2$ layers and $H = 3$ heads, and then gain little.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: accuracy against layers and heads
fetch = partial(book_run, weights=False)
curves = study.curves(fetch, steps, objects, seed)
final = curves.groupby("design").last()
SEEDS = f"Means of {study.SEEDS} seeds on new worlds of {objects} objects, join recipe"


def mean(design):
    return final["accuracy"][str(design)]


grid = final.loc[[str(design) for design in study.GRID.values()]].assign(
    layers=[counted(layers, "layer") for layers, _ in study.GRID],
    heads=[str(heads) for _, heads in study.GRID],
)
by_shape = viz.lines(
    grid, "heads", "accuracy", by="layers", interval=("lowest", "highest"), limits=(0.5, 1.01)
)
by_shape.add_hline(mean(study.NO_JOINS), line={"color": viz.COLOURS["grey"], "dash": "dash", "width": 1})
viz.show(
    by_shape,
    f"{SEEDS}; whiskers run from the lowest seed to the highest. The dashed line is a network with no join "
    "layer, which knows only x’s own predicates.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
viz.say(
    f"With no join the score is {mean(study.NO_JOINS):.3f}. One layer gets at most "
    f"{max(mean(study.GRID[1, heads]) for heads in study.HEADS):.3f}, and two layers of one head "
    f"{mean(study.GRID[2, 1]):.3f}. The theorem's shape, two layers of three heads, gets "
    f"**{mean(study.THEOREM):.3f}**, and the largest network {mean(study.GRID[3, 4]):.3f}. Two layers of two "
    f"heads, which the compiler makes exact, get **{mean(study.GRID[2, 2]):.3f}**."
)

# %% [markdown]
# This describes our small network, in which a head carries one number. It is no lower bound: under Assumption
# 3.1, $P(x)$ depends only on what is true of $x$ and on which combinations of predicates occur in the world.
# One layer could gather that, with exponentially many heads.
#
# ### Is that long enough?
#
# A design that is merely slow would look like one that cannot learn. So we also trained every network for
# half as many steps. We call a design level if the second half gains it nothing clear. The best
# single layer, which a second layer has to beat, also got twice the steps.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: what twice the steps gain
gains = study.levelling(fetch)
last = gains.groupby("design").last()
doubled = viz.bars(
    gains.assign(steps=gains["steps"].map("up to {:,} steps".format)),
    "design",
    "gain",
    by="steps",
    interval=("low", "high"),
    across=True,
)
viz.show(
    doubled.update_layout(height=520),
    "What doubling the steps adds to balanced accuracy, with 95% intervals over seeds (the published study). "
    f"At its last doubling, {(last['low'] > 0).sum()} of the {len(last)} designs gain clearly, and the mean "
    f"gain is {last['gain'].mean():+.3f}. A wide interval means that some seeds get stuck and others do not.",
)

# %% [markdown]
# ### Three suggestions
#
# Section V draws three lessons for Transformers. A tree narrows towards its root, so **later layers can have
# fewer heads**. The **skip connection** is there to keep predicates until they are needed. And a **relation
# that is already known** could be given to attention, which we do by adding $\pm 4$ to one head's scores.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: Section V
SUGGESTIONS = {
    "fewer heads later": [study.THEOREM, study.FEWER_LATER, study.FEWER_EARLIER],
    "no skip connection": [study.THEOREM, study.NO_SKIP],
    "a known relation": [study.THEOREM, study.ONE_KNOWN, study.ALL_KNOWN],
}


def suggestion(designs):
    rows = curves.set_index("design").loc[[*map(str, designs)]].reset_index()
    figure = viz.lines(
        rows, "step", "accuracy", by="design", interval=("lowest", "highest"), limits=(0.45, 1.01)
    )
    ends = "; ".join(f"{design}: {mean(design):.3f}" for design in designs)
    return (
        figure,
        f"{SEEDS}; bands span the seeds. Heads are listed from layer 1. At the end, {ends}.",
    )


viz.explore(suggestion, designs=viz.Choice("Suggestion", SUGGESTIONS))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
quarter = curves.groupby("design").nth(study.EARLY).set_index("design")
early = quarter["accuracy"]
viz.say(
    f"- **Heads.** 3+1 heads score {mean(study.FEWER_LATER):.3f}, against {mean(study.THEOREM):.3f} for 3+3 "
    f"and {mean(study.FEWER_EARLIER):.3f} for 1+3. Weigh those gaps against the bands. That 3+1 *can* be "
    "exact is Exercise 2.\n"
    f"- **Skip.** Without it the score is {mean(study.NO_SKIP):.3f}. A layer then hands on only its three "
    "joins, so $P_0(x)$ and the traits that the next layer's relations read have to fit through them.\n"
    f"- **Knowledge.** At step {quarter['step'].iloc[0]}, the score is {early[str(study.THEOREM)]:.3f} with "
    f"no relation given, {early[str(study.ONE_KNOWN)]:.3f} with one and {early[str(study.ALL_KNOWN)]:.3f} "
    "with all four. What is left to learn then is the logic alone."
)

# %% [markdown]
# We chose these relations, the batch normalisation in the trained network and the `join` recipe on other
# seeds, so that a network trains in seconds. It is an easy case: with relations on three-valued traits, our
# trial runs stalled well short of exact.
#
# ## Reachability is a chain of joins
#
# All this leads back to ALPINE. A node $k$ reaches the target if it is known to, or has an edge to a node
# that does. With $A$ the graph's adjacency matrix:
#
# $$ r(k) \;\leftarrow\; r(k) \vee \exists y \;\; A(k, y) \wedge r(y). $$
#
# That is one join, repeated, and it needs only the edges, which the GPT does learn. So attention can compute
# the transitivity that next-token training misses; Exercise 3 compiles it.
# [Past the limit](past_the_limit.py) builds a planner on this chain, and learns it from the same training
# paths.
#
# ## Verdicts

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# The claims of the Join-Chain paper
viz.show(
    viz.verdicts(scorecard("J")),
    "The Join-Chain paper’s claims, on the published results, whatever this page’s parameters. Jf to Jk "
    "are our own tests of what it suggests. Their thresholds came first; we lengthened the training after "
    "seeing that a shorter one had not levelled off.",
)

# %% [markdown]
# **Where we depart from the paper.** We had the first 3 of its 11 pages, so the proofs above are our own, and
# we do not know what experiments the rest may hold.
# The null token and the scale are our additions. In its example, step 3 leaves out $P_0(x)$, the second
# quantifier of step 1 should be over $y_4$, and the list of nodes leaves out 3.
#
# ## Exercises
#
# **1.** Add one atom to the example: $W_{02}(y_1, x)$, or $W_{02}(y_2, y_5)$, or $W_{02}(y_3, y_4)$. Which
# results are tree-shaped, and with what height and width?

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
for atom in (W02("y1", "x"), W02("y2", "y5"), W02("y3", "y4")):
    longer = logic.normal_form(formula & atom)
    try:
        print(f"{atom.clauses[0]}: height {longer.height}, width {longer.width}")
    except InputError as error:
        print(f"{atom.clauses[0]}: {error}")
viz.say("The first shares an edge that is already there, and the second hangs a new leaf from an old one.")

# %% [markdown]
# **2.** $y_2$ is a leaf, so its join need not wait for layer 2. How many heads does each layer need if every
# join runs as early as it can? Is the network still exact, in worlds of 100 objects?

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
eager, large = logic.CompiledNetwork(formula, eager=True), logic.example_worlds(20, 100, seed)
wrong = (eager.holds(large) != form.holds(large)).sum()
viz.show(
    skeleton(eager.plan),
    f"The layers have {eager.heads} heads, and disagree with the tree’s joins on {wrong} of 2,000 objects. "
    "Each later join waits for an earlier one of its own, so the count never rises, as Section V says.",
)

# %% [markdown]
# **3.** Let the objects be the nodes of a graph. Write "$x$ reaches the target in at most $L$ steps" as a
# formula, compile it, and check it. (To meet Assumption 3.1, give each node the bits of its number.)

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
graph, target, bits = random_dag(16, 0.2, seed), 15, ["b0", "b1", "b2", "b3"]
nodes = np.arange(16)
world = World({"target": nodes == target} | {bit: nodes >> i & 1 for i, bit in enumerate(bits)})


def number(node):
    return sum(node[bit] << i for i, bit in enumerate(bits))


step = Relation("step", bits, lambda x, y: x == y or graph.adjacency[number(x), number(y)])
for length in (1, 2, 3, 4):
    chain = ["x", *(f"y{i}" for i in range(length))]
    reaches = Predicate("target")(chain[-1])
    for i in range(length):
        reaches &= step(chain[i], chain[i + 1])
    found = logic.CompiledNetwork(reaches).holds(world)
    within = np.linalg.matrix_power(graph.adjacency | np.eye(16, dtype=bool), length)[:, target]
    print(f"L = {length}: {found.sum()} nodes; right: {np.array_equal(found, within)}")
viz.say("The tree is a chain, of height $L$ and width 1. A step may stay in place, which gives “at most”.")
