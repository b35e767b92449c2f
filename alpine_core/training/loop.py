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
from alpine_core.training.settings import HELD, LoopSettings, workload

GROWTH, MOST_GROWTH = 1.25, 6
"""A run that trains on gets so many times its steps, and may again until it has so many times the first."""
FALLING = 0.98
"""A loss is still falling if its mean over the last quarter of the steps is under this share of the third."""


class Objective(Protocol):
    """A source of batches and their loss.

    One that is an `nn.Module` has its own weights trained and saved too. If it has `later_steps`, the loop
    keeps there the steps done since the supervised stage ended, which are negative until then.

    It may also have:

    - `progress`, a tensor in which the loop keeps the share of the steps done;
    - `workload`, the steps and the batch for a recipe that leaves them open;
    - `goal`, a loss. Such a recipe puts off the fall of its rates while the loss is above it, and falling.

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
    a saved `state` ends as if it had never stopped. `steps` may grow on the way; see `Objective`.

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
        steps, batch = getattr(objective, "workload", None) or workload(objective.size)
        self.steps, self.batch = steps if recipe.steps is None else recipe.steps, recipe.batch or batch
        self.done, self.cpu_seconds = 0, 0.0
        self.device = next(model.parameters()).device
        may_grow = recipe.steps is None and hasattr(objective, "goal")
        self._losses = torch.zeros(MOST_GROWTH * steps * may_grow, device=self.device)  # of every step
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
            if hasattr(self.objective, "progress"):
                self.objective.progress.fill_(self.done / self.steps)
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
            if len(self._losses):
                self._losses[self.done - 1] = loss
                if self.done == int(HELD * self.steps) and self._trains_on():
                    self.steps = min(len(self._losses), round(GROWTH * self.steps))
            self.cpu_seconds += time.process_time() - start
            yield loss

    def _trains_on(self) -> bool:
        before, now = (float(part.mean()) for part in self._losses[: self.done].tensor_split(4)[2:])
        return self.objective.goal < now < FALLING * before  # type: ignore[attr-defined]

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
        if len(self._losses):
            state |= {"losses": self._losses, "steps": torch.tensor(self.steps)}
        return state | self.optimiser.state | {"done": torch.tensor(self.done)}

    def restore(self, state: dict[str, Tensor]) -> None:
        """Go on from a `state`."""
        self.done = int(state["done"])
        if "losses" in state:
            self.steps, self._losses = int(state["steps"]), state["losses"].to(self.device, copy=True)
        self._learner.load_state_dict({name: state[f"model/{name}"] for name in self._learner.state_dict()})
        for name in self.optimiser.state.keys() & state.keys():
            self.optimiser.state[name].copy_(state[name])
