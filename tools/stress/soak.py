#!/usr/bin/env python3
"""Runs an image model 10,000 times over 1,000 shapes from four threads, and watches its memory.

It fails if an answer differs from the one that a single thread got.
"""

import argparse
import hashlib
import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from proa import inference

Shape = tuple[int, ...]


def resident_mib() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def answer(predictor: inference.Predictor, shape: Shape) -> bytes:
    image = np.random.default_rng(shape).standard_normal(shape, np.float32)
    outputs = predictor.run([image])
    return hashlib.sha256(b"".join(np.asarray(out).tobytes() for out in outputs)).digest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="one that takes [batch, 3, height, width] for any width")
    parser.add_argument("--height", type=int, default=48)
    args = parser.parse_args()
    shapes = [(batch, 3, args.height, width) for batch in (1, 2, 3, 4) for width in range(16, 266)]
    config = inference.Config(args.model)
    config.set_threads(1)
    alone = inference.create_predictor(config)
    wanted = {shape: answer(alone, shape) for shape in shapes}
    del alone

    predictor = inference.create_predictor(config)
    dice = random.Random(1)
    resident = []
    with ThreadPoolExecutor(4) as pool:
        for _ in range(10):
            dice.shuffle(shapes)
            right = pool.map(lambda shape: answer(predictor, shape) == wanted[shape], shapes)
            if wrong := list(right).count(False):
                raise SystemExit(f"{wrong} answers differ from a single thread's")
            resident.append(resident_mib())
    print("MiB resident after each 1,000 runs:", *(f"{mib:.1f}" for mib in resident))
    print(f"growth after the first 1,000: {max(resident) / resident[0] - 1:.1%}")


if __name__ == "__main__":
    main()
