"""How each engine loads a model: in float32, on the CPU, with its quickest settings for latency."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from workload import Feed, Workload

Predict = Callable[[Feed], list[np.ndarray]]


def _paddle(inference: Any, workload: Workload, threads: int, varied: bool) -> Predict:
    config = inference.Config(str(workload.program), str(workload.parameters))
    config.disable_gpu()
    config.disable_glog_info()
    config.enable_mkldnn()
    config.set_mkldnn_cache_capacity(10)  # As PaddleOCR does. Otherwise each shape is kept.
    config.set_cpu_math_library_num_threads(threads)
    predictor = inference.create_predictor(config)
    inputs = {name: predictor.get_input_handle(name) for name in workload.inputs}
    outputs = [predictor.get_output_handle(name) for name in predictor.get_output_names()]

    def predict(feed: Feed) -> list[np.ndarray]:
        for name, handle in inputs.items():
            handle.copy_from_cpu(feed[name])
        predictor.run()
        return [handle.copy_to_cpu() for handle in outputs]

    return predict


def _onnxruntime(ort: Any, workload: Workload, threads: int, varied: bool) -> Predict:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = ort.InferenceSession(str(workload.onnx), options, ["CPUExecutionProvider"])
    return lambda feed: list(session.run(None, feed))


def _openvino(ov: Any, workload: Workload, threads: int, varied: bool) -> Predict:
    core = ov.Core()
    model = core.read_model(workload.onnx)
    if not varied:  # It is quickest when it knows the shape in advance.
        model.reshape({name: list(x.shape) for name, x in workload.typical_feed().items()})
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda feed: list(request.infer(feed).values())


# The module of each, and its loader. proa is driven by the very code that drives Paddle.
ENGINES = {
    "proa": ("proa.inference", _paddle),
    "paddle": ("paddle.inference", _paddle),
    "onnxruntime": ("onnxruntime", _onnxruntime),
    "openvino": ("openvino", _openvino),
}
NEED_ONNX = {"onnxruntime", "openvino"}


def import_engine(engine: str) -> Callable[[Workload, int, bool], Predict]:
    """Imports it, which no figure counts, with its reports of usage switched off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    name, load = ENGINES[engine]
    module = importlib.import_module(name)
    return lambda workload, threads, varied: load(module, workload, threads, varied)
