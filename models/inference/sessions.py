"""Opens the ONNX files of a model directory."""

from pathlib import Path
from typing import Any

import onnxruntime

from ...processors.errors import LivegistError

SHIPPED_DIRECTORY = Path(__file__).parents[1] / "weights"


def create_session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    # A window is too small to benefit from threads; parallelism is across meetings.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no base class.
        raise LivegistError(f"cannot load the text model {path}: {error}") from error
