"""The update of the weights: AdamW or plain descent, and Muon on the matrices of the layers.

These use torch's functions, since its `Optimizer` classes take over a second to import their compiler.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from alpine_core.training.settings import LoopSettings

MOMENTUM = 0.9


class Optimiser:
    """Updates those weights of `learner` that have a gradient.

    Attributes:
        state: its running averages, by name. They and the rates are tensors, which a CUDA graph can replay.
    """

    def __init__(self, learner: nn.Module, recipe: LoopSettings, dtype: torch.dtype) -> None:
        def owned_by(kinds: Any) -> set[Tensor]:
            return {
                w for part in learner.modules() if isinstance(part, kinds) for w in part.parameters(False)
            }

        self.recipe, self.dtype, device = recipe, dtype, next(learner.parameters()).device
        weights = [weight for weight in learner.parameters() if weight.requires_grad]
        # An output matrix that is tied to an embedding counts as an embedding.
        in_layers = owned_by((nn.Linear, nn.MultiheadAttention)) - owned_by(nn.Embedding)
        matrices = [w for w in weights if w.ndim > 1 and w in in_layers]
        self.groups = [
            ([w for w in weights if w.ndim > 1 and w not in in_layers], recipe.embedding_decay),
            ([w for w in weights if w.ndim <= 1], 0.0),
            ([] if recipe.matrix_rate else matrices, recipe.weight_decay),
        ]
        self.momenta = {w: torch.zeros_like(w) for w in matrices if recipe.matrix_rate}
        self.moments = {
            w: {
                "exp_avg": torch.zeros_like(w),
                "exp_avg_sq": torch.zeros_like(w),
                "step": torch.zeros((), device=device),
            }
            for group, _ in self.groups
            for w in group
        }
        self.state = {f"1/{i}/momentum": momentum for i, momentum in enumerate(self.momenta.values())}
        for i, moments in enumerate(self.moments.values()):
            self.state |= {f"0/{i}/{name}": moment for name, moment in moments.items()}
        self.rate, self.matrix_rate = torch.zeros((), device=device), torch.zeros((), device=device)

    def set_rates(self, factor: float) -> None:
        """To this share of the recipe's."""
        self.rate.fill_(factor * self.recipe.learning_rate)
        self.matrix_rate.fill_(factor * (self.recipe.matrix_rate or 0))

    @torch.no_grad()
    def step(self) -> None:
        """One update."""
        for group, decay in self.groups:
            if weights := [weight for weight in group if weight.grad is not None]:
                (self._descend if self.recipe.optimiser == "sgd" else self._adamw)(weights, decay)
        self._muon([weight for weight in self.momenta if weight.grad is not None])

    def _descend(self, weights: list[Any], decay: float) -> None:
        for weight in weights:
            weight.addcmul_(weight.grad.add(weight, alpha=decay), self.rate, value=-1)

    def _adamw(self, weights: list[Any], decay: float) -> None:
        means, squares, steps = map(list, zip(*(self.moments[w].values() for w in weights), strict=True))
        (beta1, beta2), gradients = self.recipe.betas, [weight.grad for weight in weights]
        settings: dict[str, Any] = {"eps": 1e-8, "amsgrad": False, "maximize": False, "fused": True}
        settings |= {"beta1": beta1, "beta2": beta2, "weight_decay": decay, "capturable": self.rate.is_cuda}
        adamw(weights, gradients, means, squares, [], steps, lr=self.rate, **settings)

    def _muon(self, weights: list[Any]) -> None:
        """Momentum, with each matrix's update made roughly orthogonal (Jordan et al., 2024).

        `torch.optim.Muon` always computes in bfloat16, which is many times slower on a CPU that lacks it, and
        takes one matrix at a time. Here those of one shape go together.
        """
        by_shape, beta = defaultdict(list), MOMENTUM if self.recipe.momentum is None else self.recipe.momentum
        for weight in weights:
            momentum = self.momenta[weight].lerp_(weight.grad, 1 - beta)
            update, (rows, columns) = weight.grad.lerp(momentum, beta).to(self.dtype), weight.shape
            wide = (weight.T, update.T, (rows / columns) ** 0.5) if rows > columns else (weight, update, 1)
            by_shape[wide[0].shape].append(wide)
        decay, iterations = 1 - self.matrix_rate * self.recipe.weight_decay, self.recipe.orthogonal_steps or 5
        for entries in by_shape.values():
            updates = orthogonalise(torch.stack([update for _, update, _ in entries]), iterations)
            for (weight, _, scale), update in zip(entries, updates, strict=True):
                weight.mul_(decay).addcmul_(update, self.matrix_rate, value=-scale)


def orthogonalise(matrices: Tensor, iterations: int) -> Tensor:
    """Push the singular values of a batch of wide matrices towards 1, by Newton-Schulz steps."""
    x = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-7)
    for _ in range(iterations):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
