# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own graph
#
# Tools that feed each other, tasks that wait for each other and the states of a puzzle are all graphs, and a
# plan is a path through one. **Which plans would a GPT miss on your graph, and what data would mend that?**
# This chapter goes from a file to a report that says so.
#
# Our example is already on your computer: the Python packages that build this book. An edge goes from a
# package to one that it requires, so a path answers "why is this installed?" To run the chapter on a file of
# your own, set `graph_file`, or type `make chapter NAME=your_graph PARAMS="graph_file=edges.csv"`.

# %% tags=["parameters"]
graph_file = None  # your own graph, in place of the example
package = "jupyter-book"
train_fraction = 0.1
seed = 0
device = "auto"

# %% jupyter={"source_hidden": true} tags=["setup"]
# Set-up: save the example as an edge list in your run store
from functools import cache
from importlib.metadata import requires

import numpy as np
import pandas as pd
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from alpine_core import export_gpt2, read_graph, train, viz, write_report
from alpine_core.data import add_paths
from alpine_core.evaluation import Score, degree_table, score_pairs
from alpine_core.report import figures, find_failures
from alpine_core.runs import Store


def requirements(root):
    """The edges among an installed package and all that it needs."""
    edges, queue = [], [root]
    for name in queue:
        for wanted in map(Requirement, requires(name) or ()):
            if not wanted.marker or wanted.marker.evaluate({"extra": ""}):
                edges.append((name, other := canonicalize_name(wanted.name)))
                queue += [other] * (other not in queue)
    return pd.DataFrame(edges, columns=["from", "to"])


folder = Store().root / "your-graph"
folder.mkdir(parents=True, exist_ok=True)
file = graph_file or folder / "requirements.csv"
if not graph_file:
    requirements(package).to_csv(file, index=False)
others = [] if graph_file else ["papermill", "sphinx"]
common = {"seed": seed, "device": device, "progress": viz.progress}


@cache
def graph_of(root):
    return read_graph(file if root == package else requirements(root)).graph


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the graph
def graph_figure(root):
    graph = graph_of(root)
    drawing = viz.probes.graph_among(graph, figures.close_nodes(graph, 300))
    return drawing, (
        f"{graph.nodes:,} nodes and {graph.edges:,} edges"
        f"{', from left to right' if graph.acyclic else ''}. Point at any node to read its name."
    )


viz.explore(graph_figure, root=viz.Choice("Package", [package, *others]))

# %% [markdown]
# ## Read it
#
# An edge list is enough: a row for each edge, as a spreadsheet saves it. `read_graph` also takes GraphML,
# GEXF, GML, Pajek, Matrix Market, JSON, a networkx graph or a DataFrame. It says how it understood the file,
# so check the counts. Where a file could be read in two ways, it stops and names the option that settles it.

# %%
reading = read_graph(file)
print(reading.summary)

# %% [markdown]
# ## Train on it
#
# `train` follows [the paper's protocol](task.py): every edge and a share of the reachable pairs go to
# training, with sampled paths, and the other pairs are the test. On a graph with cycles those paths are
# shortest ones. The paper trains on half of the pairs. This chapter's default is a tenth, as if you had
# only a thin log of past plans.

# %%
run = train(reading.graph, train_fraction=train_fraction, **common)
source, target = run.split.test_pairs[0]
run.plan(run.graph.labels[source], run.graph.labels[target])


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: accuracy by degree
@cache
def accuracy_figure(root, share):
    chosen = train(graph_of(root), train_fraction=share, **common)
    return figures.accuracy_figure(chosen, figures.scores_beside_baselines(chosen))


viz.explore(
    accuracy_figure,
    root=viz.Choice("Package", [package], live=others),
    share=viz.Slider("Training share", [train_fraction], live=[0.02, 0.05, 0.1, 0.2, 0.5]),
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
in_words = viz.probes.pairs_in_words
easy, hard = run.score.where("0", "1"), run.score.where("2", "3+")
luck = figures.scores_beside_baselines(run)["blind walk"]
viz.say(
    f"The GPT solves **{run.accuracy:.0%}** of the test pairs, and a blind walk {luck.accuracy:.0%}. "
    + (
        f"At degree 0 or 1 it solves {easy.accuracy:.0%} ({in_words(easy.pairs)}). At "
        f"degree 2 or more, where no training path to the target shows a first step, it solves "
        f"**{hard.accuracy:.0%}** ({in_words(hard.pairs)})."
        if hard.pairs and easy.pairs
        else f"There are {in_words(hard.pairs)} of degree 2 or more."
    )
)

# %% [markdown]
# ## Find what it misses, and mend it
#
# `find_failures` tries the test pairs again and again, and lists the weak ones. For a pair $(s, t)$ of degree
# 2 or more, the remedy is a training path to $t$ that steps onto a neighbour of $s$, and one long path
# serves every source that it passes. The path starts at a pair outside the test where it can. In a graph that
# grows from one root it often cannot, and the pair at its ends then leaves the test.

# %%
failures = find_failures(run)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Tables: the pairs and the paths
viz.show(*figures.failures_figure(run, failures, rows=6))
viz.show(*figures.repairs_figure(run, failures, rows=4))

# %% [markdown]
# A lower degree is a fact about the data. Whether the model gains is an experiment: add the paths, train
# again for as many steps, and try the same pairs.

# %%
more_data = add_paths(run.dataset, failures.repairs)
repaired = train(more_data, steps=run.provenance["steps"], **common)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: before and after
still_tested = repaired.split.test_pairs
before, after = (
    Score.of(score_pairs(each.model, run.split, seed, pairs=still_tested)) for each in (run, repaired)
)
viz.show(
    viz.probes.degree_bars(degree_table({"before": before, "with the repair paths": after})),
    "Accuracy on the pairs that both runs test, by the degree that each had before the repair (fast recipe, "
    "one seed).",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
was, now = before.where("2", "3+"), after.where("2", "3+")
viz.say(
    f"With {len(failures.repairs):,} more distinct paths, accuracy on the hard pairs that are still tested "
    f"({in_words(was.pairs)}) goes from **{was.accuracy:.0%}** to **{now.accuracy:.0%}**, and overall from "
    f"{before.accuracy:.0%} to {after.accuracy:.0%}. A gain here is no sign of transitivity: the paths were "
    "chosen with the test pairs in view. Use them to mend a data set, not to report a score."
    if was.pairs
    else "No hard pair is left in the test, so there is nothing to compare."
)

# %% [markdown]
# ## Share it
#
# A report is one HTML file that opens with no network. It has the figures above, the kinds of error, the
# [playground](welcome.py), and the attention and weights of [Inside a trained model](inside.py). An export
# is the same model as a Hugging Face GPT-2 folder, for the interpretability tools that you already use.

# %%
page = write_report(run, folder / "report.html")
exported = export_gpt2(run, folder / "exported")
print(f"{page.name}: {page.stat().st_size / 1e6:.1f} MB")
print(*sorted(each.name for each in exported.iterdir()))

# %% [markdown]
# Both are now in the folder `your-graph` of your run store, which is `runs` unless `ALPINE_RUNS` names
# another. With no notebook, the same work is four commands. `RUN` is the folder that `train` prints.
#
# ```text
# alpine-core train --graph edges.csv
# alpine-core plan RUN SOURCE TARGET
# alpine-core report RUN -o report.html
# alpine-core export RUN exported
# ```
#
# ## Exercises
#
# **1.** Which removes the hard pairs more cheaply: a larger training share, or repair paths? You
# need not train anything.

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
from alpine_core.data import make_dataset, repair_paths

rows = []
for share in (0.05, 0.1, 0.25, 0.5):
    split = make_dataset(run.graph, share, seed=seed).split
    hard_pairs = np.count_nonzero(split.degree[split.tested] >= 2)
    rows.append((share, int(split.trained.sum()), int(hard_pairs), len(repair_paths(split))))
table = pd.DataFrame(rows, columns=["training share", "training pairs", "hard pairs", "repair paths"])
viz.show(viz.table(table, formats={"training share": ".0%"}), "Hard pairs, and the paths that repair them.")

# %% [markdown]
# **2.** Leave the data as it was, and change the model. What does the [join-chain planner](join.py) score?

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
joining = train(reading.graph, train_fraction=train_fraction, model="join-chain", **common)
viz.show(
    viz.probes.degree_bars(degree_table({"GPT, fast recipe": run.score, "join-chain": joining.score})),
    "The same data and test pairs. The join-chain planner learns only the edges: joining them is built in.",
)
