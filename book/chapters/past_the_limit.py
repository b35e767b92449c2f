# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Past the limit
#
# *ALPINE, Sections 7 and 8, and two papers that followed it.* Next-token training
# [does not join two paths](transitivity.py): the further a source lies from anything seen on the way to its
# target (the pair's *degree*), the more often the GPT fails. Yet reachability is only a
# [chain of joins](join.py). **What breaks the limit, and what only dents it?**

# %% tags=["parameters"]
nodes = 20  # of the graph on which the joins are drawn; the table keeps its own graphs
seed = 0
device = "auto"

# %% jupyter={"source_hidden": true} tags=["setup"]
# Set-up
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import torch

from alpine_core import train, viz
from alpine_core.data import DEGREES
from alpine_core.evaluation import degree_table, error_table, summary
from alpine_core.paper import SHOWCASE_SIZES, accuracy_table, book_run, limit, scorecard
from alpine_core.paper.limit_results import (
    METHODS,
    Q_FIXED_POINT,
    TABLE_1,
    accuracy_cells,
    extra,
    joins_table,
    limit_runs,
    limit_table,
    metrics_of,
    seconds,
    tuning_table,
)
from alpine_core.paper.studies import (
    COMPARED,
    DESIGNS,
    JOIN_CHAIN_ELSEWHERE,
    JOIN_GRAPHS,
    JOINS,
    TUNING_GRAPHS,
)
from alpine_core.training import RECIPES
from alpine_core.words import counted

runs = limit_runs()
scores = {recipe: [run.score for run in each] for recipe, each in runs.items()}
graphs = f"{len(runs['next-token'])} graphs of 100 nodes"
names = {recipe: name for recipe, (name, _) in METHODS.items()}


def solved(recipe, *degrees):
    return f"{summary(scores[recipe], *degrees)['accuracy']:.0%}"


def paths(recipe):
    return f"{extra(runs[recipe], 'training diversity')['mean']:.1f}"


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: every method
given = {recipe: what for recipe, (_, what) in METHODS.items()}
KINDS = dict(zip(dict.fromkeys(given.values()), ["blue", "sky", "orange", "green", "grey"], strict=True))


def methods_figure(degree):
    table = degree_table({recipe: scores[recipe] for recipe in METHODS}, [degree])
    figure = viz.bars(
        table.assign(method=table["planner"].map(names), kind=table["planner"].map(given)),
        "method",
        "accuracy",
        by="kind",
        interval=("low", "high"),
        limits=(0, 1.02),
        colours=KINDS,
        stacked=True,
        across=True,
    )
    return figure.update_layout(height=420, legend_traceorder="normal"), (
        f"Accuracy on the {table['pairs'].iloc[0]:,} test pairs of degree {degree} in {graphs}. Each bar is "
        "its own recipe, and whiskers are 95% intervals over graphs. Only the first two learn from the "
        "training paths alone. Compare degree 0 with degree 3+."
    )


viz.explore(methods_figure, degree=viz.Choice("Degree", DEGREES, default="3+"))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
viz.say(
    f"On the hardest pairs, next-token training solves **{solved('next-token', '3+')}**. Predicting two "
    f"tokens gives {solved('multi-token', '3+')}, and policy gradient {solved('policy-gradient-kl', '3+')} "
    "with its KL term. Three methods repeat a join: Q-learning with a process reward solves "
    f"**{solved('q-process', '3+')}**, a consistency term **{solved('consistency', '3+')}**, and a planner "
    f"made of joins **{solved('join-chain', '3+')}**. But **all three visit the tested states**: they work "
    "out the answers to the test during training, or as they plan."
)

# %% [markdown]
# ## One setting for all
#
# We take the setting of [Zhong et al. (2025)](bibliography.md): 100 nodes, edge probability 0.1, and every
# edge but only a tenth of the other pairs in training, so that hard pairs are plentiful. We also shuffle the
# labels.
# Every GPT has one layer, one head and width 120, and every method goes through the same decoder, at
# temperature 1, and the same judge. Designs and settings were chosen on other graphs.
#
# A *state* is a node and a target, and the *tested states* are the test pairs. Next-token training meets only
# those that lie on a training path, which have degree 0. No method but the controls is told an answer for the
# others. Yet some visit them, and work out a label there from the observed edges. That is a far easier task
# than getting them right unseen, so every figure says which methods do.
#
# Each method is a recipe, which `alpine-core train --recipe NAME` also takes. The sections below explain
# them in turn.

# %%
run = book_run(limit("consistency", seed=0), weights=False)
print(run.score.by_degree.round(3))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table: every method
viz.show(
    viz.table(limit_table(runs), formats={"paths": ".1f", "seconds": ".1f"}),
    f"Percent of valid paths on the same {graphs}, with 95% intervals over graphs. “Paths” is diversity: the "
    "distinct valid paths among 20 answers to a test pair. “Seconds” is the CPU time of the training steps "
    f"on one thread, all timed on one busy machine. The recipes, from the top: {', '.join(METHODS)}.",
)

# %% [markdown]
# The two controls search the observed edges, outside any model, for their *closure*: all the pairs that they
# connect. Every edge is in training, so that is the true $R$: the controls see the test pairs, and mark the
# ceiling. One runs [Algorithm 1](by_hand.py) on it. The other trains the GPT, with pooled targets, on new
# paths spliced from the observed edges. It shows that the GPT has room for the whole closure: what is missing
# is the lesson.
#
# Mind the seconds. These are runs of a few hundred steps of Muon, a quick optimiser, against ALPINE's 10,000
# of AdamW. A row shows what a method gives at that price, and not its best. All these GPTs use ReLU, and one
# position embedding from the third token on. The first four tie their embeddings, as the authors do.
#
# A comparison is unfair if only one side is tuned. So each GPT method, ours or not, was tried with the same
# changes, and took the one that did best at the same cost. The exception is the KL weight of policy gradient,
# which gains only by keeping the model as it was.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table: the same tuning for all
viz.show(
    viz.table(tuning_table()),
    f"The mean accuracy over the four degrees, on {len(TUNING_GRAPHS)} graphs that the main table does not "
    "use. Each column changes one thing in the chosen recipe; “weight” is that of the method’s added term.",
)

# %% [markdown]
# ## Looking two tokens ahead
#
# [Zhong et al. (2025)](bibliography.md) add a loss for the token after next. A linear *transfer layer* $T$
# predicts it from the state $h_n$, into which the true next token is injected with a learned scalar $k$:
#
# $$\text{logits}_{n+2} = W_o\, T\, (h_n + k\, \text{Emb}(u_{n+1})).$$
#
# They find that $T$ comes to resemble the adjacency matrix. The gradient through it then credits every node
# that has an edge to the token after next, and not only the one on the path. That is one join, but it is
# never repeated. Decoding does not use $T$. We start $T$ small and random, and $k$ at 1.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table: beside the published values
def percents(specs):
    each = [run.score for run in metrics_of(specs)]
    return {f"degree {d}": f"{100 * summary(each, d)['accuracy']:.1f}" for d in DEGREES}


rows = []
for (recipe, values), ours in zip(TABLE_1.items(), ["multi-token, weight 0", "multi-token"], strict=True):
    theirs = {f"degree {degree}": f"{100 * value:.1f}" for degree, value in zip(DEGREES, values, strict=True)}
    rows.append({"method": names[recipe], "from": "their Table 1"} | theirs)
    rows.append({"method": names[recipe], "from": "our runs"} | accuracy_cells(runs[ours]))
viz.show(
    viz.table(pd.DataFrame(rows)),
    "Percent of valid paths. Theirs are means over 50 to 200 graphs. Ours are the multi-token recipe on "
    f"{graphs}, with the second token's loss at weight 0 and at {RECIPES['multi-token'].weight}. Nothing "
    "else differs between them.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
claims = scorecard("L")
ours = " / ".join(check["ours"] for check in claims.set_index("id")["checks"]["Lb"])
theirs = " / ".join(f"{two - one:+.3f}" for one, two in zip(*TABLE_1.values(), strict=True))
viz.say(
    f"On degrees 0 / 1 / 2 / 3+, the second token gains them {theirs}, and us **{ours}**. Our optimiser and "
    "schedule are not theirs, so this neither confirms nor refutes their figures."
)

# %% [markdown]
# ## Learning from rewards
#
# [Wang et al. (2025)](bibliography.md) go on from a supervised model with reinforcement learning. We could
# read only their abstract, so the losses and findings quoted here come from others' summaries. In our runs
# every prompt is a training pair, and every reward is judged on the observed edges.
#
# **Policy gradient** samples an answer, and makes it likelier if it is valid. That is next-token training on
# the model's own successes. It can find new paths, but a path that is sampled more often is also reinforced
# more often, and nothing pushes back, unless we add a *KL term*: a penalty for straying from the model that
# it started from. Its samples can stray into tested states, and are rewarded there if they go on to arrive.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: diversity
diverse = ("next-token", "policy-gradient", "policy-gradient-kl", "q-process", "closure")
variety = pd.DataFrame(
    {"method": names[recipe], "pairs": f"{pairs} pairs"} | extra(runs[recipe], f"{pairs} diversity")
    for recipe in diverse
    for pairs in ("training", "test")
).rename(columns={"mean": "valid paths in 20 answers"})
policy = RECIPES["policy-gradient-kl"]
viz.show(
    viz.bars(
        variety, "method", "valid paths in 20 answers", by="pairs", interval=("low", "high"), across=True
    ),
    f"Distinct valid paths for a pair ({graphs}; recipes {', '.join(diverse)}). Both policy-gradient runs "
    f"start from the next-token model, and take {policy.steps - policy.supervised_steps(policy.steps)} more "
    f"steps. On training pairs its {paths('next-token')} paths become {paths('policy-gradient')}, or "
    f"{paths('policy-gradient-kl')} with a KL weight of {policy.weight}.",
)

# %% [markdown]
# **Q-learning** reads each logit as the value of a step, and moves it towards the step's reward plus the best
# value one step later. With the *process reward*, for a step $i \to k$ on the way to $t$,
#
# $$\begin{aligned} Q_t(i, k) \leftarrow {} & [k = t] - (1 - A^{\text{obs}}_{ik}) \\
# & + \max_y Q_t(k, y), \end{aligned}$$
#
# where the maximum is left out once $k = t$. That maximum asks whether *some* $y$ leads on from $k$: it is a
# join. The values settle at $A_{ik} + R_{tk} - 1$, which is the [hand-built model](by_hand.py) with the true
# $R$. With an *outcome reward*, 1 for finishing a valid path and 0 otherwise, a missing edge costs nothing at
# the step that takes it, and all steps come to look alike.
#
# To fit in seconds, ours departs from theirs in three ways. It updates every action of a state, not one
# sampled action. It rounds the maximum to 0 or 1, the only values that a best return can have. And a logit is
# $12\,(Q + 1)$, since values one apart would be sampled almost blindly at temperature 1. Its states are
# training prefixes with one more step, to any node, so **it visits every tested state**.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: Q-values
fixed = [{"step": kind, "values": "A + R − 1", "mean": value} for kind, value in Q_FIXED_POINT.items()]
learned = [
    {"step": kind, "values": names[recipe]} | extra(runs[recipe], f"q {kind}")
    for recipe in ("q-process", "q-outcome")
    for kind in Q_FIXED_POINT
]
distance = {recipe: extra(runs[recipe], "q error")["mean"] for recipe in ("q-process", "q-outcome")}
viz.show(
    viz.lines(
        pd.DataFrame(fixed + learned).rename(columns={"mean": "mean Q"}),
        "step",
        "mean Q",
        by="values",
        dashed=["A + R − 1"],
        colours={"A + R − 1": "grey", names["q-process"]: "blue", names["q-outcome"]: "orange"},
    ),
    f"The value of a first step on test pairs, by whether it is an edge and whether it reaches the target "
    f"({graphs}). The root mean square distance from A + R − 1 is {distance['q-process']:.2f} for the "
    f"q-process recipe ({RECIPES['q-process'].steps} steps) and {distance['q-outcome']:.2f} for q-outcome "
    f"({RECIPES['q-outcome'].steps} steps; Exercise 1 shows that more would not help).",
)

# %% [markdown]
# ## Building the joins in
#
# "$k$ reaches $t$" is one join, applied again and again: $r(k) \leftarrow r(k) \lor \exists y\, A(k, y) \land
# r(y)$, starting from $r(k) = [k = t]$. The *join-chain planner* computes just that, on numbers from 0 to 1:
#
# $$r_t(k) \leftarrow \max\big(r_t(k),\ \max_y a_{ky}\, r_t(y)\big),$$
#
# $$\text{logit}(i \to k) = \log a_{ik} + \log r_t(k).$$
#
# Its only weights are $a = \text{sigmoid}(W)$, learned from the training paths by the loss of the next node.
# By the argument of [Theorem 4](gradient_descent.py), that loss raises only observed edges. The other pairs
# are pruned, so a join costs one operation for each edge and target. **It has search built in, and that is
# the point:** it learns the edges, as the GPT does, and works out what the GPT would have to remember.

# %%
run = book_run(limit("join-chain", seed, nodes, shuffled=False), device=device)
print(run.score.by_degree.round(3))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: reachability spreads
CROP = 50


@cache
def spread(nodes, seed):
    """The graph, and for each (target, node) the first join after which the learned r is above its floor."""
    run = book_run(limit("join-chain", seed, nodes, shuffled=False), device=device, progress=viz.progress)
    with torch.no_grad():
        steps = [run.model.log_reachability(torch.arange(nodes), joins) for joins in range(max(JOINS) + 1)]
    reached = np.array([(r > steps[0].min()).numpy() for r in steps])
    return run.graph, np.where(reached[-1], reached.argmax(0), np.inf)


def spread_figure(joins, nodes, seed):
    graph, found = spread(nodes, seed)
    target = int((found <= max(JOINS)).sum(1).argmax())
    new, earlier = found == joins, found < joins
    marked = {"before": np.flatnonzero(earlier[target]), "this join": np.flatnonzero(new[target])}
    marked["target"] = [target]
    links = np.argwhere(graph.adjacency & new[target][:, None] & (found[target] == joins - 1))
    picture = viz.draw_graph(graph, nodes=marked, edges={"edges used": links}, title=f"Towards node {target}")
    shown = np.arange(0, nodes, -(-nodes // CROP))
    labels = [graph.labels[k] for k in shown]
    matrix = viz.heatmap(
        np.select([new, earlier, graph.reachability], [3, 2, 1], 0)[np.ix_(shown, shown)],
        rows=labels,
        columns=labels,
        x="node",
        y="target",
        levels=["no path", "not yet", "before", "this join"],
        hover="{column} reaches {row}: {kind}",
        link="column to row",
        title="Towards every target" if len(shown) == nodes else f"For {len(shown)} of the nodes",
    )
    count = int((found <= joins).sum()) - nodes
    return viz.panels(picture, matrix), (
        f"After {counted(joins, 'join')} over its learned edges, the planner has found {count:,} of "
        f"the {graph.reachable_pairs:,} reachable pairs (join-chain recipe, {nodes} nodes, labels in order). "
        "Each join moves the frontier one edge further back from the target."
    )


viz.explore(
    spread_figure,
    joins=viz.Slider("Joins", range(7), default=2),
    nodes=viz.Slider("Nodes", sorted({*SHOWCASE_SIZES, nodes}), default=nodes, live=range(10, 501)),
    seed=viz.Slider("Seed", [seed], live=range(100)),
)

# %% [markdown]
# With $L$ joins the planner knows the way from any node within $L + 1$ steps of the target. From further away
# it has to guess, as the GPT does. By default it goes on until a join changes nothing. (In training only, a
# learned constant is added to $r$, or nothing could be learned before the first edges are.)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: accuracy against the number of joins
by_joins = joins_table().assign(pairs_of=lambda table: "degree " + table["degree"])
elsewhere = {name: accuracy_table(specs)["accuracy"].item() for name, specs in JOIN_CHAIN_ELSEWHERE.items()}
viz.show(
    viz.lines(by_joins, "joins", "accuracy", by="pairs_of", interval=("low", "high"), limits=(0, 1.02)),
    f"The join-chain recipe, trained with each number of joins on {len(JOIN_GRAPHS)} of the table's graphs. "
    "Bands are 95% intervals over graphs. With no such cap, and ALPINE's own splits, it solves "
    f"{elsewhere['500 nodes']:.1%} of the test pairs at 500 nodes and {elsewhere['Blocksworld']:.1%} in "
    f"Blocksworld ({len(JOIN_CHAIN_ELSEWHERE['Blocksworld'])} seeds each).",
)

# %% [markdown]
# ## Teaching the join to a plain GPT
#
# Can the GPT keep its shape and its decoding, and get the join from its loss? Let it say "no path from here"
# with an early end token, and write $b_t(k) = 1$ if $k = t$ or it gives that token less than half. Then the
# label for a prefix that stands on $i$ is
#
# $$\text{label}(k) \propto A^{\text{obs}}_{ik}\, b_t(k),$$
#
# or the end token, if no neighbour has $b_t(k) = 1$.
#
# The *consistency* recipe adds the cross-entropy against this label to the next-token loss. The label is one
# join of the model's own answers, and nothing is kept between steps, so longer chains build up only in the
# weights. It draws a few targets a step and visits every node, without regard to the split: **its states
# include the prompts of test pairs**. This is *value iteration*, the textbook way to solve a graph by
# updating each state from its neighbours, with a GPT in place of the table.
#
# We tried three ways to read $b$, and Q-learning with and without rounding:

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table: the designs
ABOUT = {
    "consistency-confidence": "b = the chance of stepping along an edge; it never gives up",
    "consistency-soft": "b = the chance of not giving up",
    "consistency-hard": "b = that chance, rounded (chosen)",
    "q-process-unrounded": "Q-learning, maximum clipped to 0…1",
    "q-process": "Q-learning, maximum rounded (chosen)",
}
viz.show(
    viz.table(pd.DataFrame({"design": ABOUT[name]} | percents(specs) for name, specs in DESIGNS.items())),
    f"Percent of valid paths on only {len(DESIGNS['q-process'])} graphs, none of them the main table's. Each "
    "row is the consistency or the q-process recipe with one change.",
)

# %% [markdown]
# The lesson has a limit of its own. It says which steps *can* lead to the target. Where cycles let every node
# reach every other, that is all of them, and neither this term nor Q-learning says which way is shorter.
#
# ### What does the work?
#
# The `consistency` recipe differs from `next-token` in more than its term: it has its own output matrix,
# other rates, a smaller batch and more steps. So we keep its model and rates, and change one thing at a time.
#
# - **Weight 0:** the term is switched off.
# - **Equal time:** no term, and the time that it took goes to more training paths.
# - **Masked:** the term stays, but gives no label at any tested state.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table: the consistency term and its controls
controlled = [name for name in COMPARED if name.startswith("consistency")]
viz.show(
    viz.table(
        pd.DataFrame(
            {"run": name} | accuracy_cells(runs[name]) | {"seconds": seconds(name)} for name in controlled
        ),
        formats={"seconds": ".1f"},
    ),
    f"Percent of valid paths on the same {graphs}, with 95% intervals over graphs.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
carries_over = claims.set_index("id")["verdict"]["Lk"] == "reproduced"
viz.say(
    f"On degree 3+, the term takes the same model from {solved('consistency, weight 0', '3+')} to "
    f"**{solved('consistency', '3+')}**, where the same time on paths gives "
    f"{solved('consistency, equal time', '3+')}. Kept off the tested states, it gives "
    f"**{solved('consistency, masked', '3+')}**. "
    + ("" if carries_over else "So the GPT stores what value iteration finds, with no sign of a rule.")
)

# %% [markdown]
# ## Who wins, at what price

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
PRICES = {
    "multi-token": "It needs nothing but the training paths",
    "q-process": "It needs a reward for each step, and visits every state",
    "consistency": "It visits every state",
    "join-chain": "It is no Transformer, and searches the whole graph for each target",
}
viz.say(
    f"On degree 3+, plain next-token training solves {solved('next-token', '3+')} in "
    f"{seconds('next-token'):.1f} s.\n\n"
    + "".join(
        f"- **{names[recipe].capitalize()}: {solved(recipe, '3+')}** in {seconds(recipe):.1f} s. {price}.\n"
        for recipe, price in PRICES.items()
    )
)

# %% [markdown]
# If you can list the states, search: nothing else is as good or as cheap. If the planner must be a GPT, value
# iteration can put the search's answers into its weights. If the states are too many to visit, as in most
# real planning, no method here removes the limit.
#
# ## Related work and open questions
#
# Section 7 of ALPINE places the paper among four lines of work, which we give as it does.
#
# - **Planning by language models.** They do badly in mazes and Blocksworld, yet drive useful agents. ALPINE
#   offers path finding as the task behind many of these.
# - **Language models on graphs** have basic skills, but follow spurious correlations. ALPINE finds a cause in
#   the gradient.
# - **Transformers that simulate algorithms.** That work asks what a model can express. ALPINE shows that
#   training finds less.
# - **Mechanisms, from synthetic data**, read from attention maps and probes. ALPINE takes this to planning.
#
# Section 8 leaves four questions open.
#
# 1. **Steps with several preconditions**, as in proofs, make the graph a hypergraph. The join-chain network's
#    tree-shaped formulas are a natural language for them, but we have not tried it.
# 2. **Is the limit in the path language, or in the Transformer?** This chapter shows that the
#    Transformer has room for the answers. It does not show that one can infer them.
# 3. **Does a model abstract a concrete task**, such as moving blocks, into a graph? Here every state is a
#    token of its own, so it never has to.
# 4. **Do deployed models plan this way?** Nothing here says.
#
# ## Verdicts

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table: this chapter's claims
viz.show(
    viz.verdicts(claims),
    "La to Le are the two follow-up papers’ claims, which our short runs cannot decide. The rest are ours.",
)

# %% [markdown]
# ## Exercises
#
# **1.** Take the network away. Apply Q-learning's update to a table of all steps, for one target, with each
# reward. Where do the values settle?

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
graph = runs["q-process"][0].graph
target = graph.reachability.sum(1).argmax()
edge, arrives = graph.adjacency.astype(int), np.arange(graph.nodes) == target
settled = {}
for name, reward in {"process": edge + arrives - 1, "outcome": edge * arrives}.items():
    q = np.zeros_like(edge)
    for _ in range(graph.nodes):
        q = reward + ~arrives * q.max(1)
    settled[name] = q
wrong = np.count_nonzero(settled["process"] != edge + graph.reachability[target] - 1)
viz.say(
    f"With the process reward, **{wrong}** of the {edge.size:,} values differ from $A + R - 1$. With the "
    "outcome reward, the steps that do not go to the target have the values "
    f"**{np.unique(settled['outcome'][:, ~arrives]).tolist()}**, edge or not: there is nothing to plan with."
)

# %% [markdown]
# **2.** Next-token training and the consistency term both make mistakes. Are they of the same kind?

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
viz.show(
    viz.probes.error_bars(
        error_table({recipe: scores[recipe] for recipe in ("next-token", "consistency")}), x="recipe"
    ),
    f"Errors on {graphs}. A missing edge is an invented step. A wrong end is a stop in the wrong place, "
    "which includes giving up.",
)

# %% [markdown]
# **3.** In a graph with cycles nearly every node reaches every other, so $R$ says little. Does the join-chain
# planner still find short paths through a grid?

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
grid = train(nx.grid_2d_graph(8, 8), model="join-chain", seed=seed, device=device, progress=False)
viz.say(
    f"It solves **{grid.accuracy:.1%}** of the test pairs, with paths **{grid.score.stretch:.2f}** times the "
    "shortest. Every $a$ is below 1, so $r$ shrinks with each step from the target, and its logarithm is a "
    "learned distance."
)
