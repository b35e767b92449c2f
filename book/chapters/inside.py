# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Inside a trained model
#
# *ALPINE, Sections 5.3 and 5.4.* The [model built by hand](by_hand.py) looks at the target, keeps the edges
# in its feed-forward layer, and keeps reachability in its attention's values. Nobody tells a trained GPT to
# do any of that. **Does it find the same design?**
#
# We open a GPT with one layer and one head, and look for each of the three parts. Then we go further than the
# paper: we edit the model while it walks, to see whether it *uses* what we found.

# %% tags=["parameters"]
nodes = 100
seed = 0
recipe = "paper"  # or "fast"
device = "auto"

# %% jupyter={"source_hidden": true} tags=["setup"]
# Set-up
from functools import cache

import numpy as np
import pandas as pd

from alpine_core import probes, viz
from alpine_core.evaluation import estimate
from alpine_core.paper import TABLE_1, book_run, by_probe, chooser, dag, scorecard, sizes_with_weights

chosen = chooser(recipe, device=device, progress=viz.progress)
book_run(dag(nodes, recipe, seed=seed), device=device, progress=viz.progress)
sizes = sizes_with_weights(recipe, seed, nodes)
controls = viz.probes.run_controls(sizes, nodes, seed)
training = viz.Slider("Training done", {f"{(k / 11) ** 2:.0%}": (k / 11) ** 2 for k in range(12)}, default=1)


def named(run):
    return f"{run.graph.nodes} nodes, {run.spec.full_recipe.name} recipe"


def snapshot(run, matrix, done):
    """A matrix at the record nearest to this share of training, that record, and a scale for all records."""
    history, frames = run.history, run.snapshots[matrix]
    row = (history["step"] - done * history["step"].max()).abs().idxmin()
    reach = float(np.quantile(np.abs(frames[-1]), 0.99))
    return frames[row], history.loc[row], (-reach, reach)


graph_among = cache(viz.probes.graph_among)
by_size = {n: chosen(nodes=n, seed=seed) for n in sizes}
compared = {n: run for n, run in by_size.items() if n >= 100 or n == nodes}


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure 4: mean attention
def attention_figure(**settings):
    run = chosen(**settings)
    paths = probes.held_out_paths(run.split)
    attention = probes.mean_attention(run.model, paths)
    phases = attention.by_phase
    shares = pd.DataFrame(
        {"where the model stands": phases.keys(), "attention on the target": phases.values()}
    )
    drawing = viz.panels(
        viz.probes.attention_map(attention.weights, positions=10),
        viz.bars(shares, *shares.columns, limits=(0, 1), title="The target's column, by phase"),
    )
    return drawing, (
        f"Our version of the paper's Figure 4 ({named(run)}). Each row shows where the model looks before "
        "it writes the next token; +1 is the node after one step. Look for the stripe in column t, the "
        f"target, which gets {attention.on_target:.0%} of the attention along a path. Means over "
        f"{len(paths):,} correct paths for test pairs, so the lowest rows rest on the few long ones."
    )


viz.explore(attention_figure, **controls)

# %% [markdown]
# ## Where it looks
#
# A sequence reads $s\ t\ s \dots t$, so the target is always the second token. The theory assumes that all
# attention goes there. To check, we feed the model correct paths for pairs that it never trained on, and
# average its attention over them. Only real tokens count: averaging over padding would dilute the stripe.

# %%
run = book_run(dag(nodes, recipe, seed=seed))
attention = probes.mean_attention(run.model, probes.held_out_paths(run.split))
round(attention.on_target, 3)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
phases = attention.by_phase
looks_away = phases["on arrival"] < phases["on the way"] - 0.1
viz.say(
    f"This model ({named(run)}) gives the target **{attention.on_target:.0%}** "
    'of its attention, where the paper says "almost all". That mean covers two situations. On the way, the '
    f"target gets **{phases['on the way']:.0%}**. On arrival, when the next token must be the end, it gets "
    f"**{phases['on arrival']:.0%}**. "
    + (
        "Lower rows of the map hold more arrivals, which fades the stripe. Could looking away be how "
        "the model knows to stop? We test that below."
        if looks_away
        else "We test below whether the model needs either."
    )
)

# %% [markdown]
# ## Splitting the model in two
#
# Suppose that attention is all on the target $t$, and that the model stands on node $i$. Write $x_i$ for the
# embedding of $i$, and $v_t$ for what attention fetches from $t$. The layer adds them, passes the sum through
# the feed-forward network, and reads the logits with the output matrix $W_o$:
#
# $$\text{logits} = \big(x_i + v_t + \mathrm{FFN}(x_i + v_t)\big)\, W_o .$$
#
# The FFN is not linear. But *if* $\mathrm{FFN}(x_i + v_t) \approx \mathrm{FFN}(x_i) + \mathrm{FFN}(v_t)$, the
# logits fall into a part that knows only the current node and a part that knows only the target:
#
# $$\begin{aligned}
# W^{M'}_{i} &= \big(x_i + \mathrm{FFN}(x_i)\big)\, W_o \\
# W^{V'}_{t} &= \big(v_t + \mathrm{FFN}(v_t)\big)\, W_o \\
# \text{logits} &\approx W^{M'}_{i} + W^{V'}_{t}
# \end{aligned}$$
#
# That is the form of [the simplified model](gradient_descent.py), whose $W^M$ learns the edges and whose
# $W^V$ learns the observed reachability. The paper's Table 1 tests the *if*, by the cosine between its two
# sides. Its formulas leave out the model's layer norms. We apply them, and [try other
# readings](#three-readings-of-the-two-parts) below.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table 1: is the feed-forward layer additive?
cosines = pd.DataFrame(
    {"nodes": n, "ours": probes.additivity(each.model), "the paper's": TABLE_1.get(n)}
    for n, each in compared.items()
)
viz.show(
    viz.table(cosines),
    f"Our version of the paper's Table 1 ({recipe} recipe): the mean cosine of FFN(current + target) and "
    "FFN(current) + FFN(target), over all pairs of nodes.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
untrained = run.spec.make_model(nodes, run.split.longest)
viz.say(
    f"A cosine is a lenient test. It ignores length, and at {nodes} nodes a model that was *never trained* "
    f"already scores **{probes.additivity(untrained):.2f}**, against "
    f"**{cosines.set_index('nodes')['ours'][nodes]:.2f}** after training. Take the split as an approximation."
)

# %% [markdown]
# ## Finding the edges
#
# Row $i$ of $W^{M'}$ is what standing on node $i$ adds to the logit of each next node. If the theory carries
# over, it is high where there is an edge. The model has never seen the graph, only paths through it.

# %%
weights = probes.adjacency_weights(run.model)
kinds = probes.pair_kinds(run.split, ordered=True)
round(probes.auc(weights[kinds["edge"]], weights[kinds["non-edge"]]), 3)

# %% [markdown]
# This *AUC* is the chance that a random edge outweighs a random non-edge: 1 is a perfect ranking, and 0.5 a
# coin toss. As in the paper, only pairs $i < k$ count, since no others could be edges. Drag the second slider
# back to the start, and watch the boxes fill.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure 5: Wᴹ′ over training
def adjacency_figure(done, **settings):
    run = chosen(**settings)
    frame, record, limits = snapshot(run, "adjacency", done)
    matrix = viz.probes.adjacency_map(frame, run.graph, 20, limits=limits)
    return viz.panels(matrix, graph_among(run.graph, 20)), (
        f"Our version of the paper's Figure 5 ({named(run)}): the first rows and columns of Wᴹ′ at step "
        f"{record['step']:,.0f}, when accuracy was {record['accuracy']:.0%}. Boxes are the true edges; over "
        f"the whole matrix their AUC is {record['edge_auc']:.2f}. Point at a cell to light its pair in the "
        "graph."
    )


viz.explore(adjacency_figure, **controls, done=training)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure 5(f): the gap over training
histories = {f"{n} nodes": each.history for n, each in compared.items()}
viz.show(
    viz.panels(
        viz.probes.over_training(histories, "edge_gap", title="The paper's measure"),
        viz.probes.over_training(histories, "edge_auc", title="The same as a ranking"),
    ),
    "First, our version of the paper's Figure 5(f): the mean weight of edges minus that of non-edges. "
    f"Second, the AUC, which does not grow just because all weights do. One graph of each size, {recipe} "
    "recipe.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
final = pd.DataFrame({n: each.history.iloc[-1] for n, each in compared.items()}).T
viz.say(
    "Training ends with a gap of "
    + ", and ".join(
        f"**{final.edge_gap[n]:.1f}** at {n} nodes (AUC {final.edge_auc[n]:.2f})"
        for n in final.index[[0, -1]].unique()
    )
    + f". The model has {run.spec.width} dimensions, so $W^{{M'}}$ has rank {run.spec.width} at most, and "
    "can only approximate the adjacency matrix of a graph much larger than that."
)

# %% [markdown]
# ## Finding reachability
#
# Row $t$ of $W^{V'}$ is what aiming for $t$ adds to the logit of each next node. The theory expects it to be
# high for the nodes that training paths to $t$ went through, which are the *observed* pairs, and low
# elsewhere. The diagonal is a special case: it says "step to the target itself".


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: Wⱽ′ over training
def reachability_figure(done, **settings):
    run = chosen(**settings)
    frame, record, limits = snapshot(run, "reachability", done)
    matrix = viz.probes.reachability_map(frame, run.graph, run.split.observed_reachability, 28, limits=limits)
    return viz.panels(matrix, graph_among(run.graph, 28)), (
        f"The first rows and columns of Wⱽ′ at step {record['step']:,.0f} ({named(run)}). Boxes are the "
        "observed pairs; over the whole matrix their AUC against unreachable pairs is "
        f"{record['observed_auc']:.2f}. Pointing at a cell names its kind, and lights the node and the "
        "target in the graph."
    )


viz.explore(reachability_figure, **controls, done=training)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
ends = final.loc[nodes]
viz.say(
    f"At {nodes} nodes, $W^{{V'}}$ ranks the observed pairs with an AUC of **{ends.observed_auc:.2f}**, "
    f"where $W^{{M'}}$ ranks the edges with **{ends.edge_auc:.2f}**. "
    + ("This is much the weaker picture. " if ends.observed_auc < ends.edge_auc - 0.1 else "")
    + "The next chapter looks closer."
)

# %% [markdown]
# ## Three readings of the two parts
#
# Is a weak picture the model's fault, or the probe's? There are at least three ways to get the two tables.
#
# - **As printed:** the paper's formulas, with no layer norm. The feed-forward network then gets inputs of a
#   size that it never met in training, and a node's own embedding, which is also its output vector, stands
#   out on the diagonal.
# - **With layer norms:** the same formulas, with the norms where the model has them. We used it above.
# - **Best fit:** ignore the weights. Record the model's real logits after $i\ t\ i$, for many pairs that a
#   path joins, and find by least squares the two tables whose sum is nearest to them.
#
# The fit has one freedom. Add 1 to a column of one table, take 1 from the same column of the other, and no
# sum changes. We fix it by taking the fit with the smallest entries, in which the two columns have equal
# totals. Gradient descent from zero does the same in [the simplified model](gradient_descent.py).

# %%
fit = probes.additive_fit(run.model, run.graph)
fit.by_current.shape, fit.by_target.shape

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the three readings
SCORES = {"fit": "R²", "top step": "good top step", "edge_auc": "AUC, edges", "observed_auc": "AUC, observed"}


@cache
def read(run):
    found = probes.readings(run.model, run.graph)
    return found, probes.compare_readings(run.model, run.split, found, run.spec.ordered)


def readings_figure(part, **settings):
    run = chosen(**settings)
    maps = [
        viz.probes.adjacency_map(reading.by_current, run.graph, 20, title=name.capitalize())
        if part == "adjacency"
        else viz.probes.reachability_map(
            reading.by_target, run.graph, run.split.observed_reachability, 20, title=name.capitalize()
        )
        for name, reading in read(run)[0].items()
    ]
    return viz.panels(*maps, columns=3), (
        f"The first rows and columns of the {part} part under each reading ({named(run)}), each on its own "
        f"colour scale. Boxes are the {'true edges' if part == 'adjacency' else 'observed pairs'}."
    )


viz.explore(readings_figure, **controls, part=viz.Choice("Part", ["adjacency", "reachability"]))

# %% [markdown]
# If the model adds two opinions, then the sum of the two tables should match its logits, and should be able
# to plan by itself. So we score each reading as a planner, which always takes its top step.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table: each reading as a planner
def readings_table(**settings):
    run = chosen(**settings)
    return viz.table(read(run)[1].rename(columns=SCORES), formats={"R²": ".2f"}), (
        f"Each reading against the model ({named(run)}), on up to 2,000 pairs. R² is the share of the "
        "logits' variance that the sum of the tables explains. A good top step is an edge to a node that "
        "reaches the target. Accuracy is of whole paths for test pairs; the tables are told when to stop."
    )


viz.explore(readings_table, **controls)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
scored = pd.concat({n: read(each)[1].set_index("reading") for n, each in compared.items()}).swaplevel()


def span(reading, column, style=".0%"):
    values = scored.loc[reading, column]
    return " to ".join(dict.fromkeys(f"{value:{style}}" for value in (values.min(), values.max())))


viz.say(
    f"At {', '.join(map(str, compared))} nodes, the best fit has an R² of "
    f"**{span('best fit', 'fit', '.2f')}**, and its top step is good in **{span('best fit', 'top step')}** "
    "of the states. With layer norms the paper's formulas manage "
    f"{span('with layer norms', 'top step')}, and as printed {span('as printed', 'top step')}. "
    + (
        "So the model does add two opinions, but the formulas recover them only in part. "
        if scored.loc["best fit", "fit"].min() > 0.8 > scored.loc["with layer norms", "top step"].max()
        else ""
    )
    + "The fit cannot say which layer holds each opinion, and that is what the paper asks."
)

# %% [markdown]
# Our verdicts use the reading with layer norms, which we chose before any result. But a probe that finds
# nothing may just be a poor probe, so a claim that fails with it and holds with another is inconclusive.

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Table: which verdicts depend on the reading
claims = pd.concat(map(scorecard, ["5.3", "5.4", "5.5", "6e", "6g"]))
each_way = by_probe(claims)
depend = each_way["claim"][each_way[[*probes.READINGS]].nunique(axis=1) > 1].str.partition(". ")[0]
viz.show(
    viz.table(each_way, badges=viz.VERDICT_COLOURS),
    f"What each reading finds, on the published runs. These depend on the choice: {', '.join(depend)}. The "
    "claims about training curves have only the reading with layer norms, which is all that a run records.",
)

# %% [markdown]
# ## Does it use what we found?
#
# So far we have only looked. A pattern in the weights might be a by-product that the model ignores. The way
# to find out is to change one thing and see what the paths do. An edited model is a planner like any other:

# %%
blinded = probes.force_attention(run.model, share=0)  # no attention on the target
estimate(blinded, run.split)

# %% [markdown]
# ### Force the attention
#
# Each edit fixes the attention on one token, and leaves the others their proportions. It starts after the
# model has repeated the source. We score two things: whether the answer *arrives* at the target along real
# edges, and whether it also *stops* there, which makes it valid. Hiding the first token, the source, is the
# control: if any tampering broke the model, that would too.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: paths under edited attention
@cache
def effects(measure, run):
    return measure(run.model, run.split)


def forcing_figure(**settings):
    run = chosen(**settings)
    table = effects(probes.attention_effects, run).rename(columns={"valid": "arrives and stops"})
    shares = table.melt("edit", var_name="outcome", value_name="share of answers")
    drawing = viz.bars(shares, "edit", "share of answers", by="outcome", limits=(0, 1), across=True)
    return drawing.update_layout(height=400), (
        f"What the paths do when attention is forced ({named(run)}). The same 500 draws of a test pair for "
        "each edit."
    )


viz.explore(forcing_figure, **controls)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
edits = effects(probes.attention_effects, run).set_index("edit")
arrives, valid = edits["arrives"], edits["valid"]


def cannot_stop(run):
    valid = effects(probes.attention_effects, run).set_index("edit")["valid"]
    return valid["all on the target"] < valid["all, until arrival"] / 2


viz.say(
    f"Untouched, {valid['untouched']:.0%} of the answers are valid. Without the source, "
    f"{valid['none on the source']:.0%} are; without the target, **{valid['none on the target']:.0%}**, and "
    f"{edits['stops at once']['none on the target']:.0%} end before their first step.\n\n"
    f"Now the theory's own assumption, all attention on the target: {arrives['all on the target']:.0%} of "
    f"the answers arrive, and **{valid['all on the target']:.0%}** stop there. If we let go on arrival, "
    f"**{valid['all, until arrival']:.0%}** are valid. "
    + (
        "So this model stops *by looking away from the target*, a mechanism that the paper does not "
        "describe. That is how training left it, and no necessity: our completed "
        "[hand-built model](by_hand.ipynb) stops while looking at the target."
        if cannot_stop(run)
        else "So this model can stop without looking away from the target."
    )
    + (
        " Holding on at arrival more than halves the valid answers at "
        f"{sum(map(cannot_stop, by_size.values()))} of the {len(sizes)} sizes."
        if sizes[1:]
        else ""
    )
)

# %% [markdown]
# ### Swap the value
#
# Attention has two halves. A token's *key* decides how much it is looked at, and its *value* is what the look
# fetches. The theory puts all knowledge of the way to $t$ in the value. So let us keep the prompt and the
# keys, and slip in the value of a *decoy*: another held-out target of the same source. If the theory is
# right, the model will set off for a node that its prompt never mentions.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: paths under a swapped value
def swapping_figure(**settings):
    run = chosen(**settings)
    table = effects(probes.swap_effects, run)
    if table.empty:
        return viz.note("No source has two test pairs, so there is no decoy."), f"No swap ({named(run)})."
    shares = table.assign(goal="arrives at the " + table["goal"]).rename(
        columns={"arrives": "share of answers"}
    )
    colours = {"arrives at the target": "blue", "arrives at the decoy": "purple"}
    drawing = viz.bars(
        shares, "edit", "share of answers", by="goal", limits=(0, 1), colours=colours, across=True
    )
    return drawing.update_layout(height=280), (
        f"Where the paths go ({named(run)}), on 500 draws of a test pair. A path can pass one node on its "
        "way to the other, which the top bars measure; the bottom bars are what a perfect swap would give."
    )


viz.explore(swapping_figure, **controls)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
swaps = effects(probes.swap_effects, run).set_index(["edit", "goal"])
if len(swaps):
    before, after = swaps.loc["untouched"], swaps.loc["decoy's value"]
    viz.say(
        f"One swapped vector takes arrivals at the decoy from {before.arrives['decoy']:.0%} to "
        f"**{after.arrives['decoy']:.0%}**, and arrivals at the real target from "
        f"{before.arrives['target']:.0%} to **{after.arrives['target']:.0%}**. "
        + ("The value steers. " if after.arrives["decoy"] > after.arrives["target"] else "")
        + f"Of all answers, {after.valid['decoy']:.0%} also stop at the decoy, whose key was not swapped in."
    )

# %% [markdown]
# ## Verdicts

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# The claims of Sections 5.3 and 5.4
viz.show(
    viz.verdicts(claims[claims["id"].str.startswith(("5.3", "5.4"))]),
    "The claims of Sections 5.3 and 5.4, on the published runs.",
)

# %% [markdown]
# ## Exercises
#
# **1.** Could you recover the graph from the weights alone? Call the largest entries of $W^{M'}$ edges, as
# many as the graph has, and count how many are real.

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
candidates = kinds["edge"] | kinds["non-edge"]
largest = np.argsort(-weights[candidates])[: run.graph.edges]
viz.say(
    f"**{kinds['edge'][candidates][largest].sum()}** of the {run.graph.edges} largest entries are edges. "
    f"A blind guess would get about {run.graph.edges**2 / candidates.sum():.0f}."
)

# %% [markdown]
# **2.** How much attention does the target need? Fix its share at several levels on the way, leave the
# arrival alone, and plot the accuracy.

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
levels = np.linspace(0, 1, 6)
dosed = [probes.force_attention(run.model, level, on_arrival=False) for level in levels]
accuracies = [estimate(planner, run.split, pairs=100, trials=500).accuracy for planner in dosed]
curve = pd.DataFrame({"attention on the target": levels, "accuracy": accuracies})
viz.show(
    viz.lines(curve, *curve.columns, limits=(0, 1)),
    f"Accuracy against forced attention ({named(run)}), on a sample of the test pairs. Left to itself, the "
    f"model gives the target {phases['on the way']:.0%} on the way.",
)

# %% [markdown]
# **3.** Adding a constant to a row of $W^{V'}$ changes no prediction, and neither does moving a constant from
# one of its columns to the same column of $W^{M'}$. Do such offsets hide the reachability? Centre the rows
# and the columns, and measure the AUC again.

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
raw = probes.reachability_weights(run.model)
centred = raw - raw.mean(axis=0) - raw.mean(axis=1, keepdims=True)
aucs = [probes.auc(each[kinds["observed"]], each[kinds["unreachable"]]) for each in (raw, centred)]
viz.say(f"The AUC goes from {aucs[0]:.2f} to **{aucs[1]:.2f}**. A perfect copy of the matrix would give 1.")
