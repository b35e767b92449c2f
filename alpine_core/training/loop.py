"""The one training loop. It takes any module, and any source of batches with its loss."""

import time
from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core import _fast
from alpine_core.model import GPT, is_stock
from alpine_core.seeds import stream
from alpine_core.training.devices import matmul_dtype, seeded
from alpine_core.training.optimisers import Optimiser
from alpine_core.training.settings import LoopSettings, workload


class Objective(Protocol):
    """A source of batches and their loss.

    One that is an `nn.Module` has its own weights trained and saved too. If it has `later_steps`, the loop
    keeps there the steps done since the supervised stage ended, which are negative until then.

    Attributes:
        size: the number of distinct examples.
        replayable: `loss` has fixed shapes and never waits for the device, so a CUDA graph can replay it.
    """

    size: int
    replayable: bool

    def draw(self, rng: np.random.Generator, batch: int) -> np.ndarray:
        """All the randomness of one step, as one small array: usually the indices of a batch's examples."""
        ...

    def loss(self, model: Any, indices: Tensor, /) -> Tensor:
        """The loss on the batch that `draw` chose; `indices` is that array, on the model's device."""
        ...


class Trainer:
    """Iterate over it to train `model` in place: each turn makes a step and gives its loss.

    A step's batch and dropout depend only on the seed and the step's number, so training that goes on from
    a saved `state` ends as if it had never stopped.

    Args:
        dtype: of the matrix products; by default `matmul_dtype` for a GPT, and float32 for any other model.
    """

    def __init__(
        self,
        model: nn.Module,
        objective: Objective,
        recipe: LoopSettings,
        seed: int = 0,
        dtype: torch.dtype | None = None,
    ) -> None:
        self.model, self.objective, self.recipe, self.seed = model, objective, recipe, seed
        steps, batch = workload(objective.size)
        steps = max(steps, getattr(objective, "min_steps", 0))
        self.steps, self.batch = steps if recipe.steps is None else recipe.steps, recipe.batch or batch
        self.done, self.cpu_seconds = 0, 0.0
        self.device = next(model.parameters()).device
        self.dtype = dtype or (matmul_dtype(self.device) if isinstance(model, GPT) else torch.float32)
        self._learner = nn.ModuleList([model, objective]) if isinstance(objective, nn.Module) else model
        self.optimiser = Optimiser(self._learner, recipe, self.dtype)
        _fast.keep_freed_memory()

    def __iter__(self) -> Iterator[Tensor]:
        on_gpu = self.device.type == "cuda"
        replay = _fast.Replay(self.step) if on_gpu and self.objective.replayable else None
        while self.done < self.steps:
            start = time.process_time()
            self.optimiser.set_rates(self.recipe.rate(self.done, self.steps))
            if hasattr(self.objective, "later_steps"):
                self.objective.later_steps = self.done - self.recipe.supervised_steps(self.steps)
            rng = stream(self.seed, "batch", self.done)
            indices = torch.from_numpy(self.objective.draw(rng, self.batch))
            if on_gpu:
                indices = indices.pin_memory().to(self.device, non_blocking=True)
            if replay and is_stock(self.model):
                loss = replay(indices)
            else:
                with seeded(int(rng.integers(2**62)), self.device):
                    loss = self.step(indices)
            self.done += 1
            self.cpu_seconds += time.process_time() - start
            yield loss

    def step(self, indices: Tensor) -> Tensor:
        """One update, at the current rates."""
        self._learner.zero_grad()
        with torch.autocast(
            self.device.type, torch.bfloat16, self.dtype == torch.bfloat16, cache_enabled=False
        ):
            loss = self.objective.loss(self.model, indices)
        loss.backward()
        if self.recipe.clip:
            nn.utils.clip_grad_norm_(self._learner.parameters(), self.recipe.clip, foreach=True)
        self.optimiser.step()
        return loss.detach()

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs, as named tensors."""
        state = {f"model/{name}": tensor for name, tensor in self._learner.state_dict().items()}
        return state | self.optimiser.state | {"done": torch.tensor(self.done)}

    def restore(self, state: dict[str, Tensor]) -> None:
        """Go on from a `state`."""
        self.done = int(state["done"])
        self._learner.load_state_dict({name: state[f"model/{name}"] for name in self._learner.state_dict()})
        for name in self.optimiser.state.keys() & state.keys():
            self.optimiser.state[name].copy_(state[name])
