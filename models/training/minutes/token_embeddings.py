"""Derives the shipped tokenizer and token embeddings from all-MiniLM-L6-v2.

Run it as `python -m livegist.models.training.minutes.token_embeddings`. Every minutes model depends
on the result, so a change requires a new model format.
"""

from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from ...inference.minutes import TOKEN_EMBEDDING_SCALE, TOKEN_EMBEDDINGS_PATH, TOKENIZER_PATH

PRETRAINED_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_COMPONENT_COUNT = 192
# The principal components are those of the frequent tokens; lower ids are unused or punctuation.
_FREQUENT_IDS = slice(1000, 12_000)


def write_token_embeddings(embeddings_path: Path, tokenizer_path: Path) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(PRETRAINED_ENCODER, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.save(str(tokenizer_path), pretty=False)
    tensors = load_file(hf_hub_download(PRETRAINED_ENCODER, "model.safetensors"))
    table = tensors["embeddings.word_embeddings.weight"]
    table = (table - table.mean(1, keepdims=True)) / table.std(1, keepdims=True)
    table -= table.mean(0)
    components = np.linalg.svd(table[_FREQUENT_IDS], full_matrices=False).Vh[:_COMPONENT_COUNT]
    table = table @ components.T
    quantized = (table / table.std() / TOKEN_EMBEDDING_SCALE).round().clip(-127, 127)
    np.save(embeddings_path, quantized.astype(np.int8))


if __name__ == "__main__":
    write_token_embeddings(TOKEN_EMBEDDINGS_PATH, TOKENIZER_PATH)
