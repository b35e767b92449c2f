# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Try your own idea
#
# The GPT fails on pairs that need two paths joined. Perhaps you have a cure: another architecture, or another
# loss. **How do you find out whether it works?** This chapter tries one of each. Both are written here, in
# plain PyTorch, and `train` treats them as it treats the GPT.

# %% tags=["parameters"]
nodes = 50
graphs = 5
loops = 3
device = "auto"

# %% jupyter={"source_hidden": true} tags=["setup"]
# Set-up
import pandas as pd
import torch
from torch import nn

from alpine_core import InputError, open_run, train, viz
from alpine_core.evaluation import degree_table, paired_table

BASIS = f"{graphs} graphs of {nodes} nodes, fast recipe"


def scores(runs):
    return [run.score for run in runs]


def by_degree(**named):
    return viz.probes.degree_bars(degree_table({name: scores(runs) for name, runs in named.items()}))


def in_words(gain):
    """The verdict of the test, for a row of `paired_table`."""
    found = "helps" if gain.low > 0 else "harms" if gain.high < 0 else "makes no clear difference"
    return f"**{found}**: {gain.gain:+.1%}, with a 95% interval of {gain.low:+.1%} to {gain.high:+.1%}"


# %% [markdown]
# ## The score to beat
#
# Hard pairs, of [degree 2 or more](transitivity.py), are rare under the paper's split. So we train on a tenth
# of the pairs, which leaves many. The labels are shuffled, so that a node's number says nothing of its place.
# A seed fixes the graph and the data. We fix the steps too, since a run that is still improving would train
# on. So runs with the same seed differ only in what we change.


# %%
def on_each_graph(**idea):
    data = {"nodes": nodes, "train_fraction": 0.1, "shuffled": True}
    setting = {"width": 64, "steps": 200, "device": device}
    return [train(**data, **setting, **idea, seed=seed) for seed in range(graphs)]


gpt = on_each_graph()

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the GPT by degree
viz.show(
    by_degree(GPT=gpt),
    f"The GPT, with one layer of width 64 ({BASIS}). Accuracy falls from degree 2 on. Whiskers are 95% "
    "intervals over graphs.",
)

# %% [markdown]
# **Fix the test before you look.** Ours: on each graph, take the idea's accuracy on the hard pairs less that
# of its control. The idea *helps* if the 95% interval of that gain, over graphs, lies above zero.
#
# ## A model of your own
#
# [Attention is a join](join.py), and reachability is one join repeated. So let one layer run several times,
# with the same weights each time. This is a *weight-tied looped Transformer*.
#
# A model is any `nn.Module` from tokens to logits. `train` builds it as `Looped(tokens, **options)`, where
# `tokens` is the size of the vocabulary. If it has an argument `max_length`, that is filled in too.


# %%
class Looped(nn.Module):
    def __init__(self, tokens, max_length, width, loops):
        super().__init__()
        self.loops = loops
        self.embed = nn.Embedding(tokens, width)
        self.position = nn.Embedding(max_length, width)
        self.layer = nn.TransformerEncoderLayer(
            width,
            nhead=1,
            dim_feedforward=4 * width,
            dropout=0,
            batch_first=True,
            norm_first=True,
        )
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, tokens)

    def forward(self, tokens):  # (batch, length)
        length = tokens.shape[1]
        causal = nn.Transformer.generate_square_subsequent_mask(length, tokens.device)
        x = self.embed(tokens) + self.position.weight[:length]
        for _ in range(self.loops):
            x = self.layer(x, causal)
        return self.output(self.norm(x))  # (batch, length, vocabulary)


looped = on_each_graph(model=Looped, loops=loops)
once = on_each_graph(model=Looped, loops=1)

# %% [markdown]
# Why train it with one loop too? `Looped` differs from the GPT in small ways, such as its biases and its
# first weights. Only against *itself with one loop* is looping the one thing that changes.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the looped Transformer
viz.show(
    by_degree(GPT=gpt, **{"one loop": once, f"{loops} loops": looped}),
    f"The looped Transformer beside the GPT, on the same graphs and batches ({BASIS}).",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
easy, hard = paired_table(scores(once), scores(looped)).itertuples()
viz.say(f"On the hard pairs, looping {in_words(hard)}. On the easy ones it {in_words(easy)}.")

# %% [markdown]
# With or without loops, the hard pairs stay far below the easy ones. Attention joins what is in its
# *context*, and here the context holds only one path. The graph is in the weights, and the loss still rewards
# no step that training has not shown. So try the loss.
#
# ## A loss of your own
#
# Suppose that the training paths to some target leave a node by two neighbours, equally often. The
# cross-entropy then wants a half on each. A model that gives 0.9 and 0.1 pays
# $-\tfrac12 \log 0.9 - \tfrac12 \log 0.1 = 1.20$, against 0.69 for the halves, although it never errs.
# Perhaps those exact shares use up room that could hold more of the graph.
#
# Our idea asks only that the probability be on *some* step that was seen: $-\log(0.9 + 0.1) = 0$. A loss
# takes the logits and the target probabilities, with one row for each label, as `cross_entropy` does.
# It replaces the cross-entropy alone: the [late penalty on stray steps](accuracy.py) stays in both runs.


# %%
def any_seen_step(logits, targets):  # both (labels, vocabulary)
    on_seen_steps = logits.log_softmax(1).masked_fill(targets == 0, -torch.inf)
    return -on_seen_steps.logsumexp(1).mean()


lenient = on_each_graph(loss=any_seen_step)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the new loss
viz.show(
    by_degree(**{"cross-entropy": gpt, "any seen step": lenient}),
    f"The same GPT, first weights and batches, under each loss ({BASIS}).",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# In words
easy, hard = paired_table(scores(gpt), scores(lenient)).itertuples()
viz.say(f"On the hard pairs, the new loss {in_words(hard)}. On the easy ones it {in_words(easy)}.")

# %% [markdown]
# ## They are ordinary runs
#
# Each was stored, with its history and its scores. Run a cell again, and `train` finds them. Edit the class
# or the loss, and it trains anew, because a run's name holds a digest of your code.
#
# A run's folder holds no code, so to use its weights later, bring the class.

# %%
run = open_run(looped[0].folder, model=Looped)
print(run.folder.name)
for plan in run.plan_all(run.split.test_pairs[::60]):
    print(f"{plan.source} to {plan.target}: {plan.path}, {plan.verdict}")

# %% [markdown]
# With the class in a file, the commands do the same:
#
# ```sh
# alpine-core train --nodes 50 --model ideas.py:Looped --options '{"width": 64, "loops": 3}'
# alpine-core report RUN --model ideas.py:Looped
# ```
#
# ## Verdict

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Table: each idea against its control
COMPARISONS = {
    "each idea and its control": {f"{loops} loops": (once, looped), "any seen step": (gpt, lenient)},
    "the looped model and the GPT": {"one loop": (gpt, once), f"{loops} loops": (gpt, looped)},
}


def gains(ideas):
    tables = {name: paired_table(*map(scores, runs)) for name, runs in ideas.items()}
    table = pd.concat(tables, names=["idea"]).reset_index("idea")
    return viz.table(table, formats=dict.fromkeys(["gain", "low", "high"], "+.1%"))


viz.explore(
    gains,
    f"The gain in accuracy, graph by graph, and the ends of its 95% interval ({BASIS}). We tuned neither "
    "idea, and the recipe's rates were chosen for the GPT.",
    ideas=viz.Choice("Compare", COMPARISONS),
)

# %% [markdown]
# An idea that fails here has failed with these rates, this size and this many graphs. Before you give it up,
# try other rates and more steps, on other seeds than you will report. [Past the limit](past_the_limit.py)
# shows what does work: a loss that tells the model something new about the hard pairs.
#
# ## Exercises
#
# **1.** Forget the causal mask. What would training do, and what does `train` say?


# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
class Peeking(Looped):
    def forward(self, tokens):
        return self.output(self.norm(self.layer(self.embed(tokens))))


try:
    on_each_graph(model=Peeking, loops=1)
except InputError as error:
    print(error)
viz.say("Each position could read the next token, which is its label. The loss would fall, to no purpose.")

# %% [markdown]
# **2.** *Label smoothing* moves a little of each target onto all the other tokens. It raises the steps that
# were never seen, so might it help the hard pairs?

# %% jupyter={"source_hidden": true} tags=["solution"]
# Solution
smooth = on_each_graph(loss=nn.CrossEntropyLoss(label_smoothing=0.05))
easy, hard = paired_table(scores(gpt), scores(smooth)).itertuples()
viz.say(
    f"On the hard pairs it {in_words(hard)}. On the easy ones it {in_words(easy)}. It raises every token "
    "alike, and most of those are not even edges."
)
