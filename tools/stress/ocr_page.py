#!/usr/bin/env python3
"""Times RapidOCR on a page of 30 lines: on proa, on Paddle, and on ONNX Runtime.

It needs proa, paddlepaddle, rapidocr_paddle and rapidocr_onnxruntime, whose wheels carry the same
PP-OCRv4 models. The engines take turns, each in a new process, and each keeps its best round.
"""

import argparse
import importlib
import json
import random
import statistics
import subprocess
import sys
import time
from typing import Any

ENGINES = ("proa", "paddle", "onnxruntime")
WORDS = "river bridge market winter garden letter station morning ticket harbour window seven"


def draw_page(seed: int) -> Any:
    image, draw, font = (
        importlib.import_module(f"PIL.{name}") for name in ("Image", "ImageDraw", "ImageFont")
    )
    dice = random.Random(seed)
    page = image.new("RGB", (960, 1440), "white")
    for row in range(30):
        line = " ".join(dice.choices(WORDS.split(), k=dice.randint(3, 8))).capitalize()
        draw.Draw(page).text((40, 30 + 46 * row), line, "black", font.load_default(size=26))
    return page


def measure(engine: str, threads: int, pages: int) -> None:
    if engine == "onnxruntime":
        importlib.import_module("onnxruntime").disable_telemetry_events()
        read = importlib.import_module("rapidocr_onnxruntime").RapidOCR(
            intra_op_num_threads=threads
        )
    else:
        if engine == "proa":
            importlib.import_module("proa").install_as_paddle()
        module = importlib.import_module("rapidocr_paddle")
        read = module.RapidOCR(cpu_math_library_num_threads=threads)
    read(draw_page(0))
    seconds, lines = [], []
    for page in map(draw_page, range(1, pages + 1)):  # Each is new, as a user's would be.
        start = time.perf_counter()
        found, _ = read(page)
        seconds.append(time.perf_counter() - start)
        lines += [text for _, text, _ in found]
    print(json.dumps([statistics.median(seconds), lines]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--pages", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--engine", choices=ENGINES, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.engine:
        measure(args.engine, args.threads, args.pages)
        return
    seconds = dict.fromkeys(ENGINES, float("inf"))
    lines = {}
    for engine in ENGINES * args.rounds:
        printed = subprocess.check_output([sys.executable, *sys.argv, "--engine", engine])
        taken, lines[engine] = json.loads(printed.splitlines()[-1])
        seconds[engine] = min(seconds[engine], taken)
    for engine in ENGINES:
        same = sum(a == b for a, b in zip(lines[engine], lines["paddle"], strict=False))
        print(
            f"{engine:12}{seconds[engine]:6.2f} s a page, {seconds[engine] / seconds['proa']:.2f} "
            f"of proa's time; {same} of its {len(lines[engine])} lines are as on Paddle"
        )
    if lines["proa"] != lines["paddle"]:
        sys.exit("proa and Paddle read different text")


if __name__ == "__main__":
    main()
