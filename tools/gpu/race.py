"""Times each network beside PyTorch, in true float32, with inputs and outputs on the host."""

import importlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from networks import NETWORKS, Builder, Network, bound, typical

import proa
from proa import inference

Run = Callable[[], Any]


def on_proa(network: Network, x: np.ndarray, device: str) -> Run:
    forward = bound(network, Builder(proa, proa.to_tensor))
    forward(proa.to_tensor(x[:1]))
    with tempfile.TemporaryDirectory() as folder:
        proa.jit.save(forward, f"{folder}/model", [proa.static.InputSpec(x.shape)])
        config = inference.Config(folder)
        if device == "gpu":
            config.enable_use_gpu()
        predictor = inference.create_predictor(config)
    return lambda: predictor.run([x])[0]


def on_torch(network: Network, x: np.ndarray) -> list[Run]:
    """Eager, and as a CUDA graph."""
    torch = importlib.import_module("torch")
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    forward = bound(network, Builder(torch, lambda values: torch.from_numpy(values).cuda()))
    host = torch.from_numpy(x)
    fixed = host.cuda()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            forward(fixed)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        result = forward(fixed)

    def replay() -> Any:
        fixed.copy_(host)
        graph.replay()
        return result.cpu().numpy()

    return [lambda: forward(host.cuda()).cpu().numpy(), replay]


def milliseconds(run: Run) -> float:
    """The median over a second, after the runs that choose and record kernels."""
    times: list[float] = []
    while len(times) < 4 or sum(times[3:]) < 1:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[3:])


def main(device: str) -> None:
    print(
        "| Network | Batch | proa, ms | PyTorch eager | Its graph | Eager / proa | Graph / proa |"
    )
    print("|---" * 7 + "|")
    for network, shape in NETWORKS.items():
        for batch in (1, 32):
            x = np.random.default_rng(1).uniform(-1, 1, [batch, *typical(shape)]).astype("float32")
            ours = on_proa(network, x, device)
            peers = on_torch(network, x) if device == "gpu" else []
            own, *others = map(milliseconds, [ours, *peers])
            for wanted in (peer() for peer in peers):
                np.testing.assert_allclose(ours(), wanted, 0, 1e-3 * np.abs(wanted).max())
            cells = [f"{each:.3g}" for each in (*others, *(other / own for other in others))]
            row = [network.__name__, str(batch), f"{own:.3g}", *(cells or ["skipped"] * 4)]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
