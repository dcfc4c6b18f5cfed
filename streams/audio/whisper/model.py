"""Locates Whisper models, and converts Transformers checkpoints to CTranslate2 without PyTorch."""

import hashlib
import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from ....processors.errors import LivegistError
from ...model_cache import get_cached_directory

DEFAULT_MODEL = "openai/whisper-base"

_CACHE_VERSION = 1
_AUXILIARY_FILES = ("tokenizer.json", "preprocessor_config.json")
_HUB_FILES = (*_AUXILIARY_FILES, "*config.json", "model.safetensors", "model.bin", "vocabulary.*")


def resolve_whisper_model(model: str | None) -> Path:
    """Return the CTranslate2 directory for a path, a Hub repository or a size such as `small`."""
    name = model or DEFAULT_MODEL
    directory = Path(name).expanduser()
    if directory.is_dir():
        if (directory / "model.bin").is_file() and (directory / "tokenizer.json").is_file():
            return directory
        weights = directory / "model.safetensors"
        if not weights.is_file():
            raise LivegistError(
                f"{directory} is not a Whisper model: it needs tokenizer.json, "
                "and model.safetensors or model.bin"
            )
        key = f"{directory.resolve()} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        return _get_cached_model(key, partial(_convert_checkpoint, directory))
    if name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise LivegistError(f"there is no model directory {name}")
    repository = name if "/" in name else f"openai/whisper-{name.removeprefix('whisper-')}"
    return _get_cached_model(repository, partial(_fetch_model, repository))


def _get_cached_model(key: str, build: Callable[[Path], Path]) -> Path:
    name = f"whisper-v{_CACHE_VERSION}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    return get_cached_directory(name, lambda parent: build(parent / "model"))


def _fetch_model(repository: str, target: Path) -> Path:
    try:
        source = Path(snapshot_download(repository, allow_patterns=list(_HUB_FILES)))
    except Exception as error:  # huggingface_hub propagates its HTTP library's exceptions.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise LivegistError(
            f"cannot fetch the Whisper model {repository} ({cause}); set --model to a "
            "directory or another name"
        ) from error
    if (source / "model.bin").is_file():
        return shutil.copytree(source, target)
    return _convert_checkpoint(source, target)


def _convert_checkpoint(source: Path, target: Path) -> Path:
    try:
        spec = _read_checkpoint(source)
        spec.validate()
        spec.optimize(quantization="int8")
    except (FileNotFoundError, KeyError, TypeError, ValueError, SafetensorError) as error:
        raise LivegistError(f"{source} is not a usable Whisper checkpoint: {error!r}") from error
    target.mkdir()
    spec.save(str(target))
    for name in _AUXILIARY_FILES:
        shutil.copyfile(source / name, target / name)
    return target


def _read_checkpoint(source: Path) -> Any:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    tokenizer = Tokenizer.from_buffer((source / "tokenizer.json").read_bytes())
    layer_count, head_count = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(
        config["encoder_layers"], config["encoder_attention_heads"], layer_count, head_count
    )
    _assign_weights(spec, load_file(source / "model.safetensors"))

    token_ids = tokenizer.get_vocab()
    tokens = sorted(token_ids, key=token_ids.__getitem__)[: config["vocab_size"]]
    timestamps = [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens + timestamps)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads") or [
        (layer, head)
        for layer in range(layer_count // 2, layer_count)
        for head in range(head_count)
    ]
    return spec


def _assign_weights(spec: Any, weights: dict[str, Any]) -> None:
    def get_tensor(name: str) -> Any:
        return weights[f"model.{name}"].astype(np.float32)

    def set_linear(module: Any, *names: str) -> None:
        """CTranslate2 fuses the projections of one input. Key projections have no bias."""
        matrices = [get_tensor(f"{name}.weight") for name in names]
        module.weight = np.concatenate(matrices)
        module.bias = np.concatenate(
            [
                np.zeros(len(matrix), np.float32)
                if "k_proj" in name
                else get_tensor(f"{name}.bias")
                for name, matrix in zip(names, matrices, strict=True)
            ]
        )

    def set_layer_norm(module: Any, name: str) -> None:
        module.gamma, module.beta = get_tensor(f"{name}.weight"), get_tensor(f"{name}.bias")

    def set_attention(module: Any, name: str, *groups: str) -> None:
        set_layer_norm(module.layer_norm, f"{name}_layer_norm")
        for fused, group in zip(module.linear, groups, strict=True):
            set_linear(fused, *(f"{name}.{projection}_proj" for projection in group.split()))

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = get_tensor(f"{side}.embed_positions.weight")
        set_layer_norm(stack.layer_norm, f"{side}.layer_norm")
        for index, layer in enumerate(stack.layer):
            name = f"{side}.layers.{index}"
            set_attention(layer.self_attention, f"{name}.self_attn", "q k v", "out")
            if side == "decoder":
                set_attention(layer.attention, f"{name}.encoder_attn", "q", "k v", "out")
            set_layer_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            set_linear(layer.ffn.linear_0, f"{name}.fc1")
            set_linear(layer.ffn.linear_1, f"{name}.fc2")
    set_linear(spec.encoder.conv1, "encoder.conv1")
    set_linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = get_tensor("decoder.embed_tokens.weight")
    spec.decoder.projection.weight = spec.decoder.embeddings.weight
