"""Exports the word, link and discourse networks to ONNX."""

from pathlib import Path

import torch
from onnx import TensorProto, helper

from ..inference.word_features import FEATURE_COUNT
from .graph import GraphBuilder
from .networks import BiLstm, UtteranceNetwork, WordNetwork


def export_network(network: BiLstm, path: Path) -> None:
    """The input `rows` is [length, 1, features], and the output `logits` is [length, labels]."""
    builder, hidden_size = GraphBuilder(), network.config.hidden_size
    add_node = builder.add_node
    if isinstance(network, WordNetwork):
        input_type, feature_count = TensorProto.INT32, FEATURE_COUNT
        embeddings = add_node("Gather", network.embedding.weight, "rows")
        inputs = add_node("ReduceSum", embeddings, [2], keepdims=0)
    else:
        assert isinstance(network, UtteranceNetwork)
        input_type, feature_count = TensorProto.FLOAT16, len(network.mean)
        # Standardisation is folded into the projection.
        weight = network.projection.weight * network.scale
        bias = network.projection.bias - weight @ network.mean
        product = add_node("MatMul", add_node("Cast", "rows", to=TensorProto.FLOAT), weight.T)
        inputs = add_node("Relu", add_node("Add", product, bias))
    states = inputs
    for layer in network.layers:
        states = builder.add_lstm(states, layer, hidden_size)
    head: torch.Tensor = network.head.weight
    if isinstance(network, UtteranceNetwork):
        states = add_node("Concat", states, inputs, axis=2)
        head = torch.cat([head, network.skip.weight], 1)
    add_node("Gemm", add_node("Flatten", states, axis=1), head.T, network.head.bias)
    builder.nodes[-1].output[0] = "logits"
    builder.save_graph(
        path,
        [helper.make_tensor_value_info("rows", input_type, ["length", 1, feature_count])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["length", len(head)])],
    )
