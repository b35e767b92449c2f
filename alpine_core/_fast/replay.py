"""A training step as a CUDA graph, which the card replays with no help from the host."""

import threading
from collections.abc import Callable

import torch
from torch import Tensor

_EAGER_STEPS = 3  # CUDA graphs need the libraries' workspaces to exist first
_RECORDING = threading.Lock()  # a process can record only one CUDA graph at a time


class Replay:
    """`step`: a few ordinary calls, then one recording that later calls replay."""

    def __init__(self, step: Callable[[Tensor], Tensor]) -> None:
        self.step, self.eager = step, _EAGER_STEPS
        self.stream = torch.cuda.Stream()
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, indices: Tensor) -> Tensor:
        if self.eager:
            self.eager -= 1
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                loss = self.step(indices)
            torch.cuda.current_stream().wait_stream(self.stream)
            return loss
        if self.graph is None:
            self.graph, self.indices = torch.cuda.CUDAGraph(), indices.clone()
            # Other threads, such as a notebook's other figures, may use the card while this one records.
            with (
                _RECORDING,
                torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"),
            ):
                self.loss = self.step(self.indices)
        self.indices.copy_(indices)
        self.graph.replay()
        return self.loss.clone()
