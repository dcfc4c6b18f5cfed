"""Writes the minutes network as two ONNX graphs, and as parameters for further training."""

from pathlib import Path

import numpy as np
import torch
from onnx import TensorProto
from onnx.helper import make_tensor_value_info
from torch import nn

from ...inference.minutes import (
    CONTEXT_FILENAME,
    ENCODER_FILENAME,
    PARAMETERS_FILENAME,
    TOKEN_EMBEDDING_SCALE,
)
from ..graph import GraphBuilder
from .network import DILATIONS, NGRAM_GAIN, MinutesNetwork

_FLOAT, _HALF = TensorProto.FLOAT, TensorProto.FLOAT16


def export_minutes_network(network: MinutesNetwork, directory: Path) -> None:
    _export_encoder(network, directory / ENCODER_FILENAME)
    _export_context(network, directory / CONTEXT_FILENAME)
    parameters = {name: value.half().numpy() for name, value in network.state_dict().items()}
    np.savez(directory / PARAMETERS_FILENAME, allow_pickle=False, **parameters)


def _export_encoder(network: MinutesNetwork, path: Path) -> None:
    """The inputs are one utterance's token and n-gram embeddings, a row for each token."""
    builder = GraphBuilder()
    add_node = builder.add_node
    inputs = add_node(
        "Concat", *(add_node("Cast", name, to=_FLOAT) for name in ("tokens", "ngrams")), axis=1
    )
    token_weight, ngram_weight = network.token_input.weight, network.ngram_input.weight
    weight = torch.cat([TOKEN_EMBEDDING_SCALE * token_weight, NGRAM_GAIN * ngram_weight], 1)
    states = add_node("Gemm", inputs, weight.T, network.token_input.bias)
    for dilation, norm, convolution in zip(
        DILATIONS, network.norms, network.convolutions, strict=True
    ):
        assert isinstance(norm, nn.LayerNorm)
        assert isinstance(convolution, nn.Linear)
        center = builder.add_norm(states, norm)
        left = add_node(
            "Slice", add_node("Pad", center, [dilation, 0, 0, 0]), [0], [-dilation], [0]
        )
        right = add_node(
            "Slice", add_node("Pad", center, [0, 0, dilation, 0]), [dilation], [2**31], [0]
        )
        neighborhood = add_node("Concat", left, center, right, axis=1)
        states = add_node(
            "Add", states, add_node("Gelu", builder.add_linear(neighborhood, convolution))
        )
    pooled = add_node(
        "Add", add_node("ReduceMean", states, [0]), add_node("ReduceMax", states, [0])
    )
    embedding = builder.add_linear(pooled, network.pooling)
    builder.save_graph(
        path,
        [
            make_tensor_value_info("tokens", TensorProto.INT8, ["length", token_weight.shape[1]]),
            make_tensor_value_info("ngrams", _HALF, ["length", ngram_weight.shape[1]]),
        ],
        [
            make_tensor_value_info(name, element_type, [None, None])
            for name, element_type in (
                (add_node("Cast", embedding, to=_HALF), _HALF),
                (builder.add_linear(embedding, network.isolated_head), _FLOAT),
                (builder.add_linear(states, network.word_head), _FLOAT),
            )
        ],
    )


def _export_context(network: MinutesNetwork, path: Path) -> None:
    """The inputs are a window's utterance embeddings and discourse rows."""
    builder = GraphBuilder()
    add_node = builder.add_node
    # Standardisation is folded into the projection.
    feature_weight = network.feature_input.weight * network.feature_scale / 2
    weights = {"embeddings": network.embedding_input.weight, "rows": feature_weight}
    bias = network.embedding_input.bias - feature_weight @ network.feature_mean
    inputs = add_node("Concat", *(add_node("Cast", name, to=_FLOAT) for name in weights), axis=1)
    own = add_node("Relu", add_node("Gemm", inputs, torch.cat([*weights.values()], 1).T, bias))
    context = builder.add_lstm(
        add_node("Unsqueeze", own, [1]), network.lstm, network.lstm.hidden_size
    )
    states = add_node("Concat", own, add_node("Flatten", context, axis=1), axis=1)
    hidden = add_node("Relu", builder.add_linear(states, network.hidden))
    builder.save_graph(
        path,
        [
            make_tensor_value_info(name, _HALF, ["length", w.shape[1]])
            for name, w in weights.items()
        ],
        [make_tensor_value_info(builder.add_linear(hidden, network.head), _FLOAT, [None, None])],
    )
