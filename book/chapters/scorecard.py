# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Scorecard
#
# **Which of the papers' claims hold when we run them?** Each entry below is one claim, with what the paper
# reports, a threshold drawn from its text, our value and a verdict. The thresholds were committed before the
# runs, and the verdicts are computed when this page is built. `alpine-core claims` prints the same list.

# %% tags=["parameters"]
runs = None  # a store to judge by itself, such as "runs/reproduce"; by default yours, then the book's

# %% jupyter={"source_hidden": true} tags=["setup"]
# Set-up
import pandas as pd

from alpine_core import viz
from alpine_core.paper import SIZES, NotRun, dag, scorecard, stored, tally

# %%
claims = scorecard(fetch=stored(runs))

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: verdicts by part
viz.show(
    viz.verdict_bars(tally(claims)),
    "The verdicts, by part of the book. The lists below name the recipe behind each.",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
viz.say(viz.verdict_totals(claims))

# %% [markdown]
# ## How to read a verdict
#
# A claim has one check for each case that it covers, such as each graph size.
#
# | verdict | when |
# |---|---|
# | reproduced | every check holds |
# | partly | some checks hold; or all do, but only on `fast` runs, which build in part of the hypothesis |
# | not reproduced | no check holds |
# | not run | a run that the claim needs is not stored |
#
# A paper often says "almost all" or "much lower" where we need a number, so a threshold is our reading of its
# words. Look at our value too: "not reproduced" can be a near miss. A test holds the scorecard to account, by
# checking that untrained models fail the claims about learning.
#
# ## ALPINE: the theory
#
# From [A Transformer built by hand](by_hand.py) and [What gradient descent learns](gradient_descent.py).


# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Table: Sections 3 and 4
def show(start, caption):
    viz.show(viz.verdicts(claims[claims["id"].str.startswith(start)]), caption)


show(("3", "4"), "Sections 3 and 4. No GPT is trained for these.")

# %% [markdown]
# ## ALPINE: trained models
#
# From [Accuracy](accuracy.py), [Inside a trained model](inside.py),
# [The transitivity limit](transitivity.py) and [Blocksworld](blocksworld.py).

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Tables: Sections 5 and 6
show("5", "Section 5. Unless a claim says otherwise, each size has one graph, 1 layer and 1 head.")
show("6", "Section 6: four blocks, 1 layer and 1 head.")

# %% [markdown]
# ## Join-Chain, and past the limit
#
# From [Attention as a join](join.py) and [Past the limit](past_the_limit.py).

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Tables: the second paper, and the follow-ups
show("J", "The Join-Chain paper. It reports no experiments, so the trained claims test what it suggests.")
show("L", "The two follow-up papers, and our own targets.")

# %% [markdown]
# ## Exercises
#
# **1.** A scorecard that cannot say no is worth nothing. What does it say when it is given no runs at all?


# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
def nothing(spec):
    raise NotRun(spec.name)


empty = scorecard("5", nothing)
viz.say(f"{(empty['verdict'] == 'not run').sum()} of Section 5's {len(empty)} claims are **not run**.")

# %% [markdown]
# **2.** Claim 5.5e asks for a drop of 0.15 from degrees 0 and 1 to the harder pairs. How much does the
# verdict depend on that number, and on how many pairs does it rest?

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
scores = {nodes: stored()(dag(nodes)).score for nodes in SIZES}
drops = pd.DataFrame(
    {
        "nodes": nodes,
        "drop": score.where("0", "1").accuracy - score.where("2", "3+").accuracy,
        "harder pairs": score.where("2", "3+").pairs,
    }
    for nodes, score in scores.items()
)
viz.show(
    viz.table(drops),
    f"One graph of each size, paper recipe. The smallest drop is {drops['drop'].min():.2f}.",
)
