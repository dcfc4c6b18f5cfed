"""Writes the note verifier as ONNX, with 8-bit weights, for one candidate at a time."""

from pathlib import Path

import torch
from onnx import TensorProto
from onnx.helper import make_tensor_value_info
from torch import nn

from ...inference.verifier import VERIFIER_FILENAME
from ..graph import GraphBuilder
from .verifier import HEAD_COUNT, WIDTH, EncoderLayer, VerifierNetwork

_HEAD_SIZE = WIDTH // HEAD_COUNT


def export_verifier(network: VerifierNetwork, directory: Path) -> None:
    builder = GraphBuilder()
    add_node = builder.add_node
    scales = network.tokens.weight.abs().amax(1, keepdim=True) / 127 + 1e-9
    table = (network.tokens.weight / scales).round().to(torch.int8)
    tokens = add_node("Cast", add_node("Gather", table, "ids"), to=TensorProto.FLOAT)
    marks = add_node("Unsqueeze", "marks", [1])
    states = add_node(
        "Sum",
        add_node("Mul", tokens, add_node("Gather", scales, "ids")),
        add_node("Slice", network.positions, [0], add_node("Shape", "ids"), [0]),
        add_node("Mul", marks, network.mark),
    )
    states = builder.add_norm(states, network.norm)
    for layer in network.layers:
        assert isinstance(layer, EncoderLayer)
        states = _add_layer(builder, states, layer)
    candidate_sum = add_node("ReduceSum", add_node("Mul", states, marks), [0])
    candidate_mean = add_node("Div", candidate_sum, add_node("ReduceSum", marks, [0]))
    means = add_node("Concat", candidate_mean, add_node("ReduceMean", states, [0]), axis=1)
    logits = builder.add_linear(means, network.head)
    builder.save_graph(
        directory / VERIFIER_FILENAME,
        [
            make_tensor_value_info("ids", TensorProto.INT64, ["length"]),
            make_tensor_value_info("marks", TensorProto.FLOAT, ["length"]),
        ],
        [make_tensor_value_info(logits, TensorProto.FLOAT, [1, network.head.out_features])],
        quantized_operator="MatMul",
    )


def _add_layer(builder: GraphBuilder, states: str, layer: EncoderLayer) -> str:
    add_node = builder.add_node

    def add_projection(inputs: str, linear: nn.Linear) -> str:
        return add_node("Add", add_node("MatMul", inputs, linear.weight.T), linear.bias)

    heads = add_node(
        "Reshape", add_projection(states, layer.projection), [-1, 3, HEAD_COUNT, _HEAD_SIZE]
    )
    heads = add_node("Transpose", heads, perm=[1, 2, 0, 3])
    query, key, value = (add_node("Gather", heads, torch.tensor(index)) for index in range(3))
    products = add_node("MatMul", query, add_node("Transpose", key, perm=[0, 2, 1]))
    weights = add_node("Softmax", add_node("Mul", products, torch.tensor(_HEAD_SIZE**-0.5)))
    attended = add_node("Transpose", add_node("MatMul", weights, value), perm=[1, 0, 2])
    attended = add_projection(add_node("Reshape", attended, [-1, WIDTH]), layer.attention_output)
    states = builder.add_norm(add_node("Add", states, attended), layer.attention_norm)
    expanded = add_node("Gelu", add_projection(states, layer.expansion))
    contracted = add_projection(expanded, layer.contraction)
    return builder.add_norm(add_node("Add", states, contracted), layer.output_norm)
