"""The one training loop. It takes any module, and any source of batches with its loss."""

import threading
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.seeds import stream
from alpine_core.training.devices import keep_freed_memory, matmul_dtype
from alpine_core.training.muon import Muon
from alpine_core.training.recipes import Recipe

_EAGER_STEPS = 3  # CUDA graphs need the optimiser's state, and the libraries' workspaces, to exist first
_RECORDING = threading.Lock()  # a process can record only one CUDA graph at a time


class Objective(Protocol):
    """A source of batches and their loss.

    Attributes:
        size: the number of distinct examples.
        replayable: `loss` has fixed shapes and never waits for the device, so a CUDA graph can replay it.
    """

    size: int
    replayable: bool

    def draw(self, rng: np.random.Generator, batch: int) -> np.ndarray:
        """All the randomness of one step, as one small array."""
        ...

    def loss(self, model: Any, picks: Tensor) -> Tensor:
        """The loss on the batch that `draw` chose; `picks` is that array, on the model's device."""
        ...


class Stateful(nn.Module):
    """A base for an objective that needs its recipe, or has tensors of its own, which are trained and saved.

    Attributes:
        weight: the recipe's, or 0.
        later_steps: those done since the recipe's supervised stage ended; negative until then.
    """

    replayable = False
    later_steps = 0

    def attach(self, model: Any, recipe: Recipe, seed: int) -> None:
        """Called once, before training, to make whatever depends on these."""
        self.recipe, self.weight = recipe, recipe.weight or 0.0


class Trainer:
    """Iterate over it to train `model` in place: each turn makes a step and gives its loss.

    A step's batch depends only on the seed and the step's number, so training that goes on from a saved
    `state` ends as if it had never stopped.

    Args:
        recipe: with its `steps` and `batch` set.
        dtype: of the matrix products; by default `matmul_dtype`.
    """

    def __init__(
        self,
        model: nn.Module,
        objective: Objective,
        recipe: Recipe,
        seed: int = 0,
        dtype: torch.dtype | None = None,
    ) -> None:
        assert recipe.steps is not None
        assert recipe.batch is not None
        self.model, self.objective, self.recipe, self.seed = model, objective, recipe, seed
        self.steps, self.batch, self.done = recipe.steps, recipe.batch, 0
        self.device = next(model.parameters()).device
        self.dtype = dtype or matmul_dtype(self.device)
        self._learner = model
        if isinstance(objective, Stateful):
            objective.attach(model, recipe, seed)
            self._learner = nn.ModuleList([model, objective])
        self._rates: list[tuple[Tensor, float]] = []
        self.optimisers = self._optimisers()
        keep_freed_memory()

    def _optimisers(self) -> list[torch.optim.Optimizer]:
        def rate(peak: float) -> Tensor:
            self._rates.append((torch.tensor(peak, device=self.device), peak))
            return self._rates[-1][0]

        recipe = self.recipe
        linear = {id(module.weight) for module in self._learner.modules() if isinstance(module, nn.Linear)}
        weights = [weight for weight in self._learner.parameters() if weight.requires_grad]
        matrices = [weight for weight in weights if id(weight) in linear]
        others = [weight for weight in weights if id(weight) not in linear]
        groups = [
            {"params": [w for w in others if w.ndim > 1], "weight_decay": recipe.embedding_decay},
            {"params": [w for w in others if w.ndim <= 1], "weight_decay": 0.0},
            {"params": [] if recipe.matrix_rate else matrices, "weight_decay": recipe.weight_decay},
        ]
        optimisers: list[torch.optim.Optimizer] = [
            torch.optim.SGD(groups, rate(recipe.learning_rate))
            if recipe.optimiser == "sgd"
            else torch.optim.AdamW(
                groups,
                rate(recipe.learning_rate),
                recipe.betas,
                fused=True,
                capturable=self.device.type == "cuda",
            )
        ]
        if recipe.matrix_rate and matrices:
            iterations = recipe.orthogonal_steps or 5
            optimisers.append(
                Muon(matrices, rate(recipe.matrix_rate), recipe.weight_decay, iterations, self.dtype)
            )
        return optimisers

    def __iter__(self) -> Iterator[Tensor]:
        step = _Replay(self) if self.device.type == "cuda" and self.objective.replayable else self.step
        while self.done < self.steps:
            for rate, peak in self._rates:
                rate.fill_(peak * self.recipe.rate(self.done, self.steps))
            if isinstance(self.objective, Stateful):
                self.objective.later_steps = self.done - self.recipe.supervised_steps(self.steps)
            picks = torch.from_numpy(self.objective.draw(stream(self.seed, "batch", self.done), self.batch))
            if self.device.type == "cuda":
                picks = picks.pin_memory().to(self.device, non_blocking=True)
            loss = step(picks)
            self.done += 1
            yield loss

    def step(self, picks: Tensor) -> Tensor:
        """One update, at the current rates."""
        self._learner.zero_grad()
        with torch.autocast(
            self.device.type, torch.bfloat16, self.dtype == torch.bfloat16, cache_enabled=False
        ):
            loss = self.objective.loss(self.model, picks)
        loss.backward()
        if self.recipe.clip:
            nn.utils.clip_grad_norm_(self._learner.parameters(), self.recipe.clip, foreach=True)
        for optimiser in self.optimisers:
            optimiser.step()
        return loss.detach()

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs, as named tensors."""
        state = {f"model/{name}": tensor for name, tensor in self._learner.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for weight, slots in optimiser.state_dict()["state"].items():
                state |= {f"{number}/{weight}/{slot}": tensor for slot, tensor in slots.items()}
        return state | {"done": torch.tensor(self.done)}

    def restore(self, state: dict[str, Tensor]) -> None:
        """Go on from a `state`."""

        def under(folder: object) -> dict[str, Tensor]:
            prefix = f"{folder}/"
            return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}

        self.done = int(state["done"])
        self._learner.load_state_dict(under("model"))
        for number, optimiser in enumerate(self.optimisers):
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            for index, weight in enumerate(weights):
                optimiser.state[weight] = {
                    k: v.to(self.device, copy=True) for k, v in under(f"{number}/{index}").items()
                }


class _Replay:
    """`Trainer.step` as a CUDA graph: a few ordinary steps, then one recording that later steps replay."""

    def __init__(self, trainer: Trainer) -> None:
        self.step, self.eager = trainer.step, _EAGER_STEPS
        self.stream = torch.cuda.Stream()
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, picks: Tensor) -> Tensor:
        if self.eager:
            self.eager -= 1
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                loss = self.step(picks)
            torch.cuda.current_stream().wait_stream(self.stream)
            return loss
        if self.graph is None:
            self.graph, self.picks = torch.cuda.CUDAGraph(), picks.clone()
            # Other threads, such as a notebook's other figures, may use the card while this one records.
            with (
                _RECORDING,
                torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"),
            ):
                self.loss = self.step(self.picks)
        self.picks.copy_(picks)
        self.graph.replay()
        return self.loss.clone()
