"""Speed, and no science. For a model that `is_stock`, these give what `GPT.forward` gives, sooner."""

from alpine_core._fast.adapter import CachedGPT, outputs
from alpine_core._fast.allocator import keep_freed_memory
from alpine_core._fast.replay import Replay

__all__ = ["CachedGPT", "Replay", "keep_freed_memory", "outputs"]
