"""The optimisers, and which weights each one gets."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from alpine_core.training.settings import LoopSettings


def make_optimisers(
    learner: nn.Module, recipe: LoopSettings, dtype: torch.dtype
) -> dict[torch.optim.Optimizer, float]:
    """Each with its peak rate. A rate is a tensor, so that a replayed CUDA graph sees it change."""

    def owned_by(kinds: Any) -> set[Tensor]:
        return {w for part in learner.modules() if isinstance(part, kinds) for w in part.parameters(False)}

    def rate(peak: float) -> Tensor:
        return torch.tensor(peak, device=device)

    device = next(learner.parameters()).device
    weights = [weight for weight in learner.parameters() if weight.requires_grad]
    # An output matrix that is tied to an embedding counts as an embedding.
    in_layers = owned_by((nn.Linear, nn.MultiheadAttention)) - owned_by(nn.Embedding)
    matrices = [w for w in weights if w.ndim > 1 and w in in_layers]
    embeddings = [w for w in weights if w.ndim > 1 and w not in in_layers]
    groups = [
        {"params": embeddings, "weight_decay": recipe.embedding_decay},
        {"params": [w for w in weights if w.ndim <= 1], "weight_decay": 0.0},
        {"params": [] if recipe.matrix_rate else matrices, "weight_decay": recipe.weight_decay},
    ]
    peak, on_gpu = recipe.learning_rate, device.type == "cuda"
    optimisers: dict[torch.optim.Optimizer, float] = {}
    if recipe.optimiser == "sgd":
        optimisers[torch.optim.SGD(groups, rate(peak))] = peak
    else:
        optimisers[torch.optim.AdamW(groups, rate(peak), recipe.betas, fused=True, capturable=on_gpu)] = peak
    if recipe.matrix_rate and matrices:
        peak, iterations = recipe.matrix_rate, recipe.orthogonal_steps or 5
        optimisers[Muon(matrices, rate(peak), recipe.weight_decay, iterations, dtype)] = peak
    return optimisers


def orthogonalise(matrices: Tensor, iterations: int) -> Tensor:
    """Push the singular values of a batch of wide matrices towards 1, by Newton-Schulz steps."""
    x = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-7)
    for _ in range(iterations):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """Momentum, with each matrix's update made roughly orthogonal (Jordan et al., 2024).

    `torch.optim.Muon` always computes in bfloat16, which is many times slower on a CPU that lacks it, and
    takes one matrix at a time.
    """

    def __init__(
        self, params: Iterable[Tensor], lr: Tensor, weight_decay: float, iterations: int, dtype: torch.dtype
    ) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.9})
        self.iterations, self.dtype = iterations, dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update the matrices, those of one shape together."""
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - group["momentum"])
                update = weight.grad.lerp(momentum, group["momentum"]).to(self.dtype)
                rows, columns = weight.shape
                wide = (
                    (weight.T, update.T, (rows / columns) ** 0.5) if rows > columns else (weight, update, 1)
                )
                by_shape[wide[0].shape].append(wide)
            decay = 1 - group["lr"] * group["weight_decay"]
            for entries in by_shape.values():
                updates = orthogonalise(torch.stack([update for _, update, _ in entries]), self.iterations)
                for (weight, _, scale), update in zip(entries, updates, strict=True):
                    weight.mul_(decay).addcmul_(update, group["lr"], value=-scale)
