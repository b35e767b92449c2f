"""A run as a Hugging Face GPT-2 folder. Only the format is used here, not the `transformers` library."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from alpine_core.errors import InputError, require
from alpine_core.files import write_whole
from alpine_core.model import GPT, is_stock
from alpine_core.runs import Run, open_run

POSITIONS = 1024
"""GPT-2's own context length. A run whose answers can be longer gets more."""

RECORD = "alpine.json"
"""Names the run, and holds a digest of each file, so that a later export knows which it may replace."""

_ACTIVATIONS = {"gelu": "gelu_new", "relu": "relu"}
_PARTS = {
    "norm1": "ln_1",
    "qkv": "attn.c_attn",
    "project": "attn.c_proj",
    "norm2": "ln_2",
    "up": "mlp.c_fc",
    "down": "mlp.c_proj",
}


def export_gpt2(run: Run | str | Path, folder: str | Path) -> Path:
    """Write a run, or the run in a folder, so that `transformers` loads it. Returns the new folder.

    A node's token is its name and its id is its number; the end token comes last. Prompt the model with
    "source target", and with no start token: it finds the target by its position.

    Raises:
        InputError: the run is not the stock GPT, or a file that is no unchanged export would be replaced.
    """
    run = open_run(run)
    folder, model = Path(folder), run.settings["model"] == "gpt" and run.model
    if not is_stock(model):
        raise InputError(f"only a GPT can be exported, and this is the {run.model_name}")
    longest = run.split.max_steps + 4  # the prompt, the source, the steps and the end token
    positions = max(POSITIONS, longest, model.config.positions)
    ends = dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], model.nodes)
    documents = {
        "config.json": _config(model, positions) | ends,
        "generation_config.json": {"do_sample": True, "top_k": 0, "max_length": longest} | ends,
        **_tokenizer(run.graph.labels, positions),
    }
    files = {name: _json(document) for name, document in documents.items()}
    files["model.safetensors"] = safetensors.torch.save(_weights(model, positions), {"format": "pt"})
    digests = {name: _digest(content) for name, content in files.items()}
    files[RECORD] = _json({"run": run.spec.name, "spec": run.settings, "sha256": digests})
    _require_ours(folder, digests)
    for name, content in files.items():
        write_whole(folder / name, content)
    return folder


def _json(document: object) -> bytes:
    return (json.dumps(document, indent=2) + "\n").encode()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _require_ours(folder: Path, digests: dict[str, str]) -> None:
    """Each file in the way must be what an export wrote: not even a model fine-tuned in place is replaced."""
    require(folder.is_dir() or not folder.exists(), f"{folder}: not a folder")
    refusal = "exists, and is not as an export left it: choose another folder"
    earlier = None
    if (folder / RECORD).exists():
        with suppress(ValueError, KeyError, TypeError):
            earlier = dict(json.loads((folder / RECORD).read_bytes())["sha256"])
        require(earlier, f"{folder / RECORD} {refusal}")
    for name, digest in digests.items():
        file = folder / name
        ours = (digest, (earlier or {}).get(name))
        require(
            not file.exists() or (file.is_file() and _digest(file.read_bytes()) in ours), f"{file} {refusal}"
        )


def _config(model: GPT, positions: int) -> dict[str, Any]:
    config = model.config
    return {
        "architectures": ["GPT2LMHeadModel"],
        "model_type": "gpt2",
        "vocab_size": config.nodes + 1,
        "n_positions": positions,
        "n_ctx": positions,
        "n_embd": config.width,
        "n_layer": config.layers,
        "n_head": config.heads,
        "activation_function": _ACTIVATIONS[config.activation],
        "layer_norm_epsilon": model.norm.eps,
        "tie_word_embeddings": config.tied,
        **dict.fromkeys(["attn_pdrop", "embd_pdrop", "resid_pdrop"], 0.0),
    }


def _weights(model: GPT, positions: int) -> dict[str, Tensor]:
    """GPT-2 stores a matrix as (inputs, outputs), has biases, and has a row for every position."""
    ours = model.state_dict()
    parts = {"transformer.ln_f": ours["norm.weight"]}
    for layer in range(model.config.layers):
        for part, name in _PARTS.items():
            parts[f"transformer.h.{layer}.{name}"] = ours[f"blocks.{layer}.{part}.weight"].t().contiguous()
    rows = torch.arange(positions).clamp(max=model.config.positions - 1)
    return {
        "transformer.wte.weight": ours["embed.weight"],
        "transformer.wpe.weight": ours["position.weight"][rows],
        **{f"{name}.weight": weight for name, weight in parts.items()},
        **{f"{name}.bias": torch.zeros(weight.shape[-1]) for name, weight in parts.items()},
        **({} if model.config.tied else {"lm_head.weight": ours["output.weight"]}),
    }


def _unused(word: str, labels: Sequence[str]) -> str:
    """A special token that no name holds."""
    while any(f"<|{word}|>" in label for label in labels):
        word += "_"
    return f"<|{word}|>"


def _tokenizer(labels: Sequence[str], positions: int) -> dict[str, Any]:
    """One token for each name. Text splits at white space, but not inside a name; the longest name wins."""
    end = _unused("endoftext", labels)
    vocabulary = {token: number for number, token in enumerate([*labels, end])}
    # TransformerLens encodes "a" as it loads. If that is no name, it gets a number that the model refuses.
    known = {"a": len(vocabulary)} | vocabulary
    spaced = sorted((label for label in labels if re.search(r"\s", label)), key=len, reverse=True)
    word = "".join(rf"{re.escape(label)}(?!\S)|" for label in spaced) + r"\S+"
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "vocab.json": vocabulary,
        "tokenizer.json": {
            "version": "1.0",
            "added_tokens": [{"id": len(labels), "content": end, "special": True, **plain}],
            "pre_tokenizer": {
                "type": "Split",
                "pattern": {"Regex": word},
                "behavior": "Removed",
                "invert": True,
            },
            # The unknown token is not in the vocabulary, so a misspelt name is an error and not another node.
            "model": {"type": "WordLevel", "vocab": known, "unk_token": _unused("unknown", labels)},
            **dict.fromkeys(["truncation", "padding", "normalizer", "post_processor", "decoder"]),
        },
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            # TransformerLens starts every prompt with the start token, or else the end token, unless that
            # takes several tokens to write. The model would then look for the target in the wrong place.
            "bos_token": f"{end} {end}",
            "split_special_tokens": True,
            "eos_token": end,
            "pad_token": end,
            "model_max_length": positions,
            "model_input_names": ["input_ids", "attention_mask"],  # GPT-2 would add token types to the input
            "clean_up_tokenization_spaces": False,
        },
    }
