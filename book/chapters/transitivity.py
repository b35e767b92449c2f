# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The transitivity limit
#
# *ALPINE, Section 5.5.* If you know a way from $a$ to $b$ and a way from $b$ to $c$, you know that $a$
# reaches $c$. [Gradient descent](gradient_descent.py) on the next token has no reason to draw that
# conclusion: it credits a node with reaching a target only when a training path *to that target* goes through
# it. **Does a real GPT fail where two paths must be joined?**

# %% tags=["parameters"]
nodes = 100
seed = 0
recipe = "paper"  # or "fast"
device = "auto"

# %% jupyter={"source_hidden": true} tags=["setup"]
# Set-up
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd

from alpine_core import probes, viz
from alpine_core.data import DEGREES, make_dataset
from alpine_core.evaluation import by_name, degree_table, estimate, inside_table, summary
from alpine_core.model import baselines
from alpine_core.paper import (
    SIZES,
    STUDIES,
    book_run,
    cells_table,
    chooser,
    dag,
    grid_note,
    grid_scores,
    grid_table,
    limit,
    scorecard,
    sizes_with_weights,
    whole_grid,
)
from alpine_core.paper.studies import LIMIT_GRAPHS

THEORY, FLOOR = "Algorithm 1, observed matrices", "blind walk"
HARD = ("2", "3+")
in_words = viz.probes.pairs_in_words

chosen = chooser(recipe, device=device, progress=viz.progress)
book_run(dag(nodes, recipe, seed=seed), device=device, progress=viz.progress)
sizes = sizes_with_weights(recipe, seed, nodes)
controls = viz.probes.run_controls(sizes, nodes, seed)
five = [chosen(nodes=100, recipe="paper", seed=spec.seed) for spec in STUDIES["transitivity"].specs]


def with_its_kin(run):
    """The five graphs of 100 nodes, if this is one of them; else this run alone."""
    return five if run in five else [run]


def named(runs):
    graphs = f"{len(runs)} graphs" if runs[1:] else "one graph"
    return f"{graphs} of {runs[0].graph.nodes} nodes, {runs[0].spec.full_recipe.name} recipe"


@cache
def baselines_of(run):
    return {name: estimate(baselines(run.split)[name], run.split) for name in (THEORY, FLOOR)}


def scores_of(runs):
    return by_name({"GPT": run.score} | baselines_of(run) for run in runs)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: accuracy by degree
def degree_figure(**settings):
    runs = with_its_kin(chosen(**settings))
    return viz.probes.degree_bars(degree_table(scores_of(runs))), (
        f"Accuracy by degree ({named(runs)}). From degree 2 on, no training path to the target shows a "
        "first step. Orange is the theory's prediction, and grey is luck."
        + (" Whiskers are 95% intervals over graphs." if runs[1:] else "")
    )


viz.explore(degree_figure, **controls)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
scores = scores_of(five)
easy, hard = summary(scores["GPT"], "0", "1"), summary(scores["GPT"], *HARD)
predicted = summary(scores[THEORY], *HARD)["accuracy"]
viz.say(
    f"Over {named(five)}, the GPT solves **{easy['accuracy']:.0%}** of the pairs of degree 0 and 1, and "
    f"**{hard['accuracy']:.0%}** of the {hard['pairs']} harder ones (95% interval {hard['low']:.0%} to "
    f"{hard['high']:.0%}). The paper predicts a drop. But a planner that knew only what the theory allows "
    f"would solve **{predicted:.0%}** of them. This chapter is about both gaps."
)

# %% [markdown]
# ## The degree of a pair
#
# Call $(k, t)$ *observed* if some training path to $t$ steps onto $k$. A path's own source does not count,
# since the model is never asked to choose it. The *degree* of a test pair $(s, t)$ is the number of steps
# from $s$ to the nearest node that is observed to reach $t$.
#
# | degree | what training has shown | at the first step |
# |---|---|---|
# | 0 | $s$ itself is observed to reach $t$ | a good neighbour is known |
# | 1 | a neighbour of $s$ is | a good neighbour is known |
# | 2 | only a neighbour's neighbour is | the model must guess |
# | 3+ | only nodes further away are | it must guess at least twice |
#
# We call degree 2 or more *hard*. Every edge is in the training data, so the facts are all there. Only the
# joining is missing.

# %%
run = book_run(dag(nodes, recipe, seed=seed))
print(run.score.by_degree.round(3))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the first step for one pair
KINDS = {"reaches t, unobserved": "orange", "observed to reach t": "green", "dead end": "purple"}


def pair_figure(degree, **settings):
    run = chosen(**settings)
    graph, split = run.graph, run.split
    pairs = np.argwhere((split.tested & (split.degree == DEGREES.index(degree))).T)
    if not len(pairs):
        return viz.note(f"This graph has no test pair of degree {degree}."), f"No example ({named([run])})."
    source, target = pairs[len(pairs) // 2]
    route = nx.shortest_path(nx.DiGraph(graph.adjacency), source, target)
    neighbours = np.flatnonzero(graph.adjacency[source])
    kind = np.select(
        [split.observed_reachability[target], graph.reachability[target]], [*KINDS][1::-1], "dead end"
    )
    chances = probes.first_steps(run.model, np.array([(source, target)]))[0]
    neighbours = np.sort(neighbours[np.argsort(-chances[neighbours])[:10]])
    shown = np.union1d(neighbours, route)
    marked = {name: [graph.labels[k] for k in shown if kind[k] == name and k != source] for name in KINDS}
    steps = pd.DataFrame(
        {"neighbour": neighbours, "probability": chances[neighbours], "kind": kind[neighbours]}
    )
    drawing = viz.panels(
        viz.probes.graph_among(graph, shown, nodes=marked, title=f"From s = {source} to t = {target}"),
        viz.bars(
            steps,
            "neighbour",
            "probability",
            by="kind",
            colours=KINDS,
            stacked=True,
            limits=(0, 1),
            title="The GPT's first step",
        ),
    )
    return drawing, (
        f"A test pair of degree {degree}, the middle one of {len(pairs):,} in order ({named([run])}). First, "
        f"up to ten of the source's neighbours, the likeliest, and a shortest path, "
        f"{' → '.join(map(str, route))}. Second, where the model would step."
    )


viz.explore(pair_figure, **controls, degree=viz.Choice("Degree", DEGREES, default="2"))

# %% [markdown]
# ## The evidence in the weights
#
# The paper's first test uses $W^{V'}$, the target's share of the logits from the [last chapter](inside.py).
# Sort its entries into three kinds: observed, reachable but unobserved, and unreachable. A model that joined
# paths would lift the unobserved pairs along with the observed ones. The theory says that they stay with the
# unreachable.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure 6(a): the three mean weights
def auc_lines(table, x, column, title):
    y = "AUC against unreachable"
    figure = viz.lines(table.rename(columns={column: y}), x, y, by="kind", limits=(0, 1), title=title)
    return figure.add_hline(y=0.5, line={"color": viz.COLOURS["grey"], "dash": "dot", "width": 1})


def weights_figure(**settings):
    run = chosen(**settings)
    kinds = {"observed_auc": "observed", "unobserved_auc": "reachable, unobserved"}
    aucs = run.history.rename(columns=kinds).melt("step", [*kinds.values()], "kind", "auc")
    ranking = auc_lines(aucs, "step", "auc", "The same as a ranking")
    return viz.panels(viz.probes.mean_weights(run.history, title="The paper's measure"), ranking), (
        "First, our version of the paper's Figure 6(a): the mean of Wⱽ′ on each kind of pair "
        f"({named([run])}). Second, the chance that a pair of that kind outweighs an unreachable one; the "
        "dotted line is a coin toss."
    )


viz.explore(weights_figure, **controls)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
end, largest = run.history.iloc[-1], chosen(nodes=sizes[-1], seed=seed)
weights, kinds = probes.reachability_weights(run.model), probes.pair_kinds(run.split, ordered=True)
apart = weights[kinds["observed"] & ~np.eye(nodes, dtype=bool)]
viz.say(
    f"At {nodes} nodes the means end at **{end.observed_weight:.2f}** for observed pairs, "
    f"**{end.unobserved_weight:.2f}** for unobserved ones and **{end.unreachable_weight:.2f}** for "
    "unreachable ones. But means hide overlap: an observed pair outweighs an unreachable one "
    f"**{end.observed_auc:.0%}** of the time. And the paper's observed pairs include each target paired "
    f"with itself; without those the mean is {apart.mean():.2f}."
    + (
        f" At {sizes[-1]} nodes, for which the paper does not show this probe, the AUC is "
        f"**{largest.history['observed_auc'].iloc[-1]:.2f}**, though that model solves "
        f"{largest.accuracy:.0%} of its pairs."
        if sizes[-1] != nodes
        else ""
    )
)

# %% [markdown]
# ### A fairer comparison
#
# An AUC can fall to a coin toss, or below it, while the model plans well. So what else differs between the
# two kinds of pair? Edges only go up, so a node far below the target almost always reaches it, and the
# unreachable nodes are those *just* below it. If the model favours nodes near the target, that lifts the
# unreachable ones. To take this out, compare only pairs whose numbers are equally far apart.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the AUC, plain and matched
def rankings(run):
    weights, kinds = probes.reachability_weights(run.model), probes.pair_kinds(run.split, ordered=True)
    return probes.reachability_aucs(weights, kinds).assign(nodes=run.graph.nodes)


aucs = pd.concat(rankings(chosen(nodes=n, recipe="paper")) for n in SIZES)
aucs["kind"] = aucs["kind"].replace("unobserved", "reachable, unobserved")
viz.show(
    viz.panels(
        auc_lines(aucs, "nodes", "plain", "All pairs"),
        auc_lines(aucs, "nodes", "matched", "Pairs equally far apart"),
    ),
    "How Wⱽ′ ranks each kind of pair against unreachable ones: paper recipe, one graph of each size. The "
    "dotted line is a coin toss.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
seen, unseen = (rows["matched"] for _, rows in aucs.groupby("kind"))
viz.say(
    f"Like for like, observed pairs score **{seen.min():.2f} to {seen.max():.2f}** at the five sizes, and "
    f"unobserved ones **{unseen.min():.2f} to {unseen.max():.2f}**. "
    + ("So the probe does see reachability, under the pull of distance. " if seen.min() > 0.7 else "")
    + (
        "But it also lifts pairs that training never showed, which the theory does not expect. "
        if unseen.mean() > 0.6
        else ""
    )
    + "We thought of this comparison after seeing the plain one, and the verdicts keep to the paper's means. "
    "The last chapter shows [which of them hang on the probe](inside.ipynb#three-readings-of-the-two-parts)."
)

# %% [markdown]
# ## The evidence in the paths
#
# The second test needs no probe: score each degree on its own, for every model of [the grid](accuracy.py). If
# the limit came from the size of the model, more layers and heads would lift it.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table: easy and hard pairs, for the cells of the paper recipe
by_cell = cells_table().assign(drop=lambda table: table["easy"] - table["hard"])
shown = by_cell[["nodes", "model", "easy", "hard", "drop"]].assign(of=by_cell["hard pairs"].map(in_words))
viz.show(
    viz.table(shown.rename(columns={"easy": "degrees 0, 1", "hard": "2 or more", "of": "hard pairs"})),
    "Accuracy on easy and on hard pairs with the paper recipe. The models of a size share one graph.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
viz.say(
    f"Accuracy is lower on the hard pairs in **{(by_cell['drop'] > 0).sum()}** of these {len(by_cell)} "
    f"models, by {by_cell['drop'].min():.2f} to {by_cell['drop'].max():.2f}. But the paper's split leaves a "
    f"graph only {by_cell['hard pairs'].min()} to {by_cell['hard pairs'].max()} such pairs, which is few to "
    "say *how much* lower. [Past the limit](past_the_limit.ipynb) trains on fewer pairs, and has thousands."
)

# %% [markdown]
# The `fast` recipe has every cell.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure 6(b) to (f): the grid by degree
grids = {(name, n): grid_scores(name, n) for name in ("paper", "fast") for n in SIZES}
whole, whole_sizes = whole_grid()


@cache
def smallest_and_largest(name, size):
    cells = grids[name, size]
    models = {"1 layer, 1 head": (1, 1), "6 layers, 6 heads": (6, 6)}
    scores = {label: cells[cell] for label, cell in models.items() if cell in cells}
    return viz.probes.degree_bars(
        degree_table(scores | baselines_of(chosen(nodes=size, recipe="paper"))), title="Beside the baselines"
    ).update_layout(height=370)


def grid_figure(name, size, degree):
    cells = grids[name, size]
    pairs = cells[1, 1].where(degree).pairs
    title = f"Degree {degree}: {in_words(pairs)}"
    if pairs:
        left = viz.probes.accuracy_grid(grid_table(cells, degree), limits=(0, 1), title=title)
    else:
        left = viz.note("This graph has no test pair of this degree.", title=title)
    return viz.panels(left, smallest_and_largest(name, size)), (
        f"Our version of the paper's Figure 6(b) to (f): {size} nodes, {name} recipe. All cells share one "
        "graph and its test pairs." + grid_note(name, size)
    )


viz.explore(
    grid_figure,
    name=viz.Choice("Recipe", ["paper", "fast"], default=whole),
    size=viz.Slider("Nodes", SIZES, default=nodes if nodes in SIZES else None),
    degree=viz.Choice("Degree", DEGREES, default="2"),
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
on_hard = {n: grid_table(grids[whole, n], *HARD) for n in whole_sizes}
drops = np.array([grid_table(grids[whole, n], "0", "1") - on_hard[n] for n in whole_sizes])
by_depth = pd.concat(on_hard).groupby("layers").mean().mean(axis=1)
viz.say(
    f"In **{(drops >= 0.15).sum()}** of the {drops.size} `{whole}` models, accuracy on the hard pairs is at "
    f"least 0.15 below that on degrees 0 and 1. Averaged over sizes and heads, it is {by_depth[1]:.2f} with "
    f"one layer and {by_depth[6]:.2f} with six."
)

# %% [markdown]
# ### Is a hard pair one that needs two paths?
#
# The paper describes hard pairs as those that can be connected only by joining pieces of training paths. That
# is not quite its definition. A path to some *other* target can run through $s$ and then through $t$. The
# route from $s$ to $t$ is then written out whole in the training data, but under the wrong heading, so it
# does not count as observed. We call such a pair *inside one path*.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table: degree against lying inside one training path
def inside_figure(**settings):
    runs = with_its_kin(chosen(**settings))
    found = inside_table(scores_of(runs), {"0": ["0"], "1": ["1"], "2 or more": HARD})
    found = found.query("pairs > 0 or degree != '0'")
    ours, theory = (found[found["planner"] == name] for name in ("GPT", THEORY))
    table = pd.DataFrame(
        {
            "degree": ours["degree"],
            "inside one path": ours["inside"].map({True: "yes", False: "no"}),
            "tested on": ours["pairs"].map(in_words),
            "GPT": ours["accuracy"],
            "theory": theory["accuracy"].to_numpy(),
        }
    )
    return viz.table(table), (
        f"Accuracy by degree and by lying inside one training path ({named(runs)}). The theory is Algorithm "
        "1 on the observed matrices. A pair of degree 0 is always inside one."
    )


viz.explore(inside_figure, **controls)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
within = summary(scores["GPT"], *HARD, inside=True)
viz.say(
    f"Of the {hard['pairs']} hard pairs of the five graphs, **{within['pairs']}** lie inside one training "
    f"path, and the GPT scores {within['accuracy']:.0%} on those. So the limit is tighter than the paper's "
    "words: the model can fail on a route that it has read in full, on the way to a *different target*."
)

# %% [markdown]
# ## Why is it not worse?
#
# The theory treats all unobserved pairs alike, so at degree 2 its planner picks a neighbour at random. The
# GPT does much better than that. Has it learned some transitivity after all? Before we believe so, we should
# try cheaper explanations. Each of these *hunches* ranks the neighbours without following a chain of edges to
# the target:
#
# | hunch | prefers a neighbour that… |
# |---|---|
# | popular nodes | is observed to reach many targets |
# | early nodes | has a low number, and so has more of the graph ahead of it |
# | not past the target | has a number below the target's, since edges only go up |
# | never passed over | was never an option that the paths to this target left unused |
# | similar targets | is observed for targets like this one, by a rank-10 fit to the observed matrix |
# | trained as a source | *starts* a training path to this target |
# | inside one path | comes before the target on some training path |
# | graded $W^{V'}$ | has a high weight in the model's own $W^{V'}$, observed or not |
#
# The first two ignore the target. The fourth is reasoning by elimination: training paths choose evenly among
# the good neighbours, so one that is offered again and again and never taken is a dead end. Gradient descent
# pushes such a node down each time, and has less cause to move one that was never on offer.
#
# The sixth and seventh are *clues*: they are never wrong, and are simply left out of what counts as observed.
#
# **Could a hunch do the job?** Give it to Algorithm 1, to use only when stuck. No training is needed.

# %%
hunch = probes.hunches(run.split)["never passed over"]
estimate(probes.Guessing(run.split, hunch), run.split).where("2", "3+")

# %% [markdown]
# **Does the GPT act on it?** That a hunch works does not show that the model has it. Nor is it enough that
# the two agree, since a model that truly knew the way would agree with every good hunch. So we look at the
# model's *mistakes*. One that knew the way would have no reason to prefer one dead end to another; one that
# follows a hunch prefers the dead ends that the hunch likes.
#
# We fit one weight for each hunch to the GPT's preferences among dead ends alone. Then we let this
# *imitation* choose among all the neighbours. If the GPT ignores the hunch, the imitation does no better than
# chance. If the hunch is the GPT's whole secret, the imitation steps as well as it does.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the hunches
@cache
def explained(run):
    return probes.explain_hard_pairs(run.model, run.split)


def hunch_figure(**settings):
    runs = with_its_kin(chosen(**settings))
    table = probes.pool_explanations(map(explained, runs))
    if table.empty:
        return viz.note(
            "This graph has no test pair of degree 2 or more."
        ), f"Nothing to explain ({named(runs)})."
    table["hunch"] = table["hunch"].str.replace("^V", "ⱽ")
    table["who"] = np.select(
        [table["hunch"].str.startswith("GPT"), table["hunch"] == "no hunch"], ["GPT", "theory"], "hunch"
    )

    def panel(measure, axis, title):
        rows = table[table["measure"] == measure].rename(columns={"value": axis})
        colours = {"GPT": "blue", "theory": "orange", "hunch": "green"}
        options = {"interval": ("low", "high"), "limits": (0, 1), "colours": colours, "title": title}
        figure = viz.bars(rows, "hunch", axis, by="who", stacked=True, across=True, **options)
        return figure.update_layout(showlegend=False, height=380)

    drawing = viz.panels(
        panel("accuracy", "accuracy", "Could it do the job?"),
        panel("first step", "good first steps", "Does the GPT act on it?"),
    )
    return drawing, (
        f"Pairs of degree 2 or more: {in_words(table['pairs'].iloc[0])} in {named(runs)}. First, Algorithm 1 "
        "with each hunch. Second, how often the first step can still reach the target, for each imitation "
        "of the GPT; “all five” fits the first five hunches together. “Wrong target” is the GPT itself, "
        "prompted with other targets." + (" Whiskers are 95% intervals over graphs." if runs[1:] else "")
    )


viz.explore(hunch_figure, **controls)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
pooled = probes.pool_explanations(map(explained, five)).set_index(["measure", "hunch"])["value"]
solves, steps, without = pooled["accuracy"], pooled["first step"], pooled["without"]
gain = probes.explained_gain(map(explained, five))
alone = steps[without.index].sort_values(ascending=False)
graded_is_weak = steps["graded W^V′"] < alone.iloc[0]
bare = probes.pool_explanations(probes.clue_controls(each.model, each.split) for each in five)


def control(clue):
    rows = bare[bare["hunch"] == clue].set_index("measure")
    if rows.empty:
        return f"For “{clue}” there are none here. "
    return (
        f"Without “{clue}”, the GPT's first step is good {rows.value['GPT']:.0%} of the time and "
        f"a random one {rows.value['chance']:.0%}, on {in_words(rows.pairs['GPT'])}. "
    )


viz.say(
    "Here is what the five graphs of 100 nodes support.\n\n"
    f"- **The gain is in the first step.** A random neighbour is good {steps['no hunch']:.0%} of the time, "
    f"and the GPT's choice {steps['GPT']:.0%}. It is not luck followed by recovery: the theory's planner "
    f"already carries on after a lucky step, which gives it {solves['no hunch']:.0%}, and nothing recovers "
    "from a dead end.\n"
    "- **Part of it is blind to the target.** Prompted with a wrong target, the GPT still takes a step "
    f"that is good for the right one {steps['GPT, wrong target']:.0%} of the time.\n"
    f"- **Five hunches account for {gain['share']:.0%} of the gain.** The best single imitation is "
    f"“{alone.index[0]}”, with {alone.iloc[0]:.0%}, and all five together reach {steps['all five']:.0%}. "
    f"Leaving out “{without.idxmin()}” costs the most, and gives {without.min():.0%}. The GPT's lead over "
    f"all five is {gain['lead']:.2f}, with a 95% interval of {gain['low']:.2f} to {gain['high']:.2f}.\n"
    f"- **Graded weights in $W^{{V'}}$** give an imitation that scores {steps['graded W^V′']:.0%}"
    + (", so that probe does not show where the gain is kept.\n" if graded_is_weak else ".\n")
    + "- **The two clues** mark no dead end, so mistakes cannot test them. The control is the hard pairs "
    "where no neighbour has the clue. " + control("trained as a source") + control("inside one path")
)

# %% [markdown]
# To try the last clue fairly we need many pairs that lie inside no path. The runs of
# [Past the limit](past_the_limit.py) have them, since they train on only a tenth of the pairs. Their
# `next-token` recipe has the paper's loss, with a quicker optimiser.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: degree 2, inside one path or not
sparse = [book_run(limit("next-token", graph), weights=False) for graph in LIMIT_GRAPHS]
planners = {
    "GPT": [each.score for each in sparse],
    THEORY: [estimate(baselines(each.split)[THEORY], each.split, trials=1000) for each in sparse],
}
sides = inside_table(planners, {"2": ["2"]})
sides["degree"] = np.where(sides["inside"], "inside one path", "inside none")
viz.show(
    viz.probes.degree_bars(sides).update_xaxes(title_text="degree 2 (number of pairs)"),
    f"Degree 2 with a tenth of the pairs in training ({named(sparse)}). Whiskers are 95% intervals over "
    "graphs.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
with_clue, without_clue, _, by_theory = sides.itertuples()
larger = [explained(chosen(nodes=n, recipe="paper")) for n in SIZES[1:]]
shares = [probes.explained_gain([table])["share"] for table in larger if len(table)]
viz.say(
    f"The GPT scores {with_clue.accuracy:.0%} with the clue and **{without_clue.accuracy:.0%}** without it, "
    f"where the theory gives {by_theory.accuracy:.0%}. "
    + ("It beats the theory on routes that it has never read." if without_clue.low > by_theory.high else "")
    + "\n\n"
    + (
        "**So the score on degree 2 is no proof of transitivity.** Guesses from the statistics of the "
        "training paths give most of it at 100 nodes. "
        if gain["share"] > 0.5
        else "**So most of the gain at 100 nodes is left unexplained.** "
    )
    + f"On the graphs of {SIZES[1]} to {SIZES[-1]} nodes, the five hunches account for "
    f"{', '.join(f'{part:.0%}' for part in shares)} of the gain. These are fits, not a circuit, and we "
    "chose the hunches after a look at the first graph of 100 nodes."
)

# %% [markdown]
# What would it take to join paths in earnest? [Attention as a join](join.py) gives one answer.
#
# ## Verdicts

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# The claims of Section 5.5
viz.show(
    viz.verdicts(scorecard("5.5")),
    "The claims of Section 5.5, on the published runs.",
)

# %% [markdown]
# ## Exercises
#
# **1.** Hard pairs are rare, so overall accuracy hides the limit. How common do they become when fewer pairs
# go to training? You can count them without training anything.

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
rows = []
for fraction in (0.05, 0.1, 0.25, 0.5):
    split = make_dataset(run.graph, fraction, seed=seed).split
    pairs = probes.hard_pairs(split)
    joined = int((~split.inside[pairs[:, 1], pairs[:, 0]]).sum())
    rows.append((fraction, len(split.test_pairs), len(pairs), joined))
viz.show(
    viz.table(
        pd.DataFrame(rows, columns=["training share", "test pairs", "hard", "hard, inside no path"]),
        formats={"training share": ".0%"},
    ),
    f"Test pairs of degree 2 or more on the graph of {nodes} nodes.",
)

# %% [markdown]
# **2.** Write the hunch that *does* join paths: the transitive closure of the observed edges. What does it
# score?

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
closure = np.eye(nodes)  # (target, node)
for _ in range(run.graph.distance.max()):
    closure = np.minimum(1, closure + closure @ run.split.observed_adjacency.T)
joining = estimate(probes.Guessing(run.split, closure), run.split)
viz.say(
    f"**{joining.accuracy:.0%}** over all test pairs. Every edge is a training path, so the data holds the "
    "whole answer. The limit is in what next-token training takes from it."
)
