"""Builds ONNX graphs, for a batch size of 1 and with the fewest operators.

The graph is built directly: `torch.onnx.export` requires onnxscript, takes seconds for each
network, and surrounds each LSTM with reshaping operators that slow inference.
"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

# PyTorch orders an LSTM's gates input, forget, cell, output; ONNX input, output, forget, cell.
_ONNX_GATE_ORDER = (0, 3, 1, 2)

type _NodeInput = str | torch.Tensor | list[int]


class GraphBuilder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add_node(self, operator: str, *inputs: _NodeInput, **attributes: Any) -> str:
        """Return the name of the node's output."""
        names = [item if isinstance(item, str) else self._add_constant(item) for item in inputs]
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def add_linear(self, inputs: str, layer: torch.nn.Linear) -> str:
        return self.add_node("Gemm", inputs, layer.weight.T, layer.bias)

    def add_norm(self, inputs: str, norm: torch.nn.LayerNorm) -> str:
        return self.add_node("LayerNormalization", inputs, norm.weight, norm.bias)

    def add_lstm(self, inputs: str, layer: torch.nn.Module, hidden_size: int) -> str:
        """Add a bidirectional layer. Its input and output are [length, 1, features]."""
        weights = [_stack_directions(layer, name) for name in ("weight_ih", "weight_hh")]
        bias = torch.cat([_stack_directions(layer, name) for name in ("bias_ih", "bias_hh")], 1)
        states = self.add_node(
            "LSTM", inputs, *weights, bias, direction="bidirectional", hidden_size=hidden_size
        )
        return self.add_node("Reshape", states, [-1, 1, 2 * hidden_size])

    def save_graph(
        self,
        path: Path,
        inputs: Sequence[onnx.ValueInfoProto],
        outputs: Sequence[onnx.ValueInfoProto],
        quantized_operator: str = "LSTM",
    ) -> None:
        graph = helper.make_graph(self.nodes, path.stem, inputs, outputs, self.constants)
        model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
        logging.disable(logging.WARNING)  # The quantiser's warnings do not apply to these graphs.
        try:
            # Integer weights are faster. 7 bits cannot overflow on a CPU without VNNI.
            quantize_dynamic(model, path, [quantized_operator], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)

    def _add_constant(self, value: torch.Tensor | list[int]) -> str:
        array = np.array(value, np.int64) if isinstance(value, list) else value.detach().numpy()
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def _stack_directions(layer: torch.nn.Module, name: str) -> torch.Tensor:
    directions = [layer.get_parameter(f"{name}_l0{suffix}").chunk(4) for suffix in ("", "_reverse")]
    return torch.stack([torch.cat([gates[i] for i in _ONNX_GATE_ORDER]) for gates in directions])
