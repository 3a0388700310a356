#!/usr/bin/env python3
"""Reads drawn pages with PP-OCR in float32, bfloat16 and int8, and compares the text and the time.

Give it the folders of a detector and a recognizer. Both are quantized on pages of their own, which
are not among those that are read.
"""

from __future__ import annotations

import argparse
import difflib
import importlib
import random
import string
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

cv2: Any = importlib.import_module("cv2")
inference: Any = importlib.import_module("proa.inference")

WORDS = """river bridge market winter garden letter station morning ticket harbour window seven
invoice quickly Amount TOTAL jazz oxygen Library fixed value between North payment due the of and
with account number quarter Report index weekly zone judge mixture"""
LINE_HEIGHT = 48
LEAST_AGREEMENT = 0.99

Model = Callable[[np.ndarray], np.ndarray]


def draw_page(seed: int, fonts: list[Path]) -> np.ndarray:
    """Words, numbers and codes in several sizes, on tinted paper, a little blurred and noisy."""
    image, draw, font = (
        importlib.import_module(f"PIL.{name}") for name in ("Image", "ImageDraw", "ImageFont")
    )
    dice = random.Random(seed)

    def word() -> str:
        code = "".join(dice.choices(string.ascii_uppercase + string.digits, k=5))
        number = f"{dice.uniform(0, 9999):,.2f}"
        return dice.choices([dice.choice(WORDS.split()), number, code], [8, 1, 1])[0]

    page = image.new("RGB", (736, 960), tuple(dice.randint(215, 255) for _ in range(3)))
    top = 24
    while top < 900:
        size = dice.randint(15, 28)
        face = font.truetype(dice.choice(fonts), size) if fonts else font.load_default(size=size)
        line = " ".join(word() for _ in range(dice.randint(2, 130 // size)))
        ink = tuple(dice.randint(0, 80) for _ in range(3))
        draw.Draw(page).text((dice.randint(20, 70), top), line, ink, face)
        top += 2 * size
    pixels = cv2.GaussianBlur(np.asarray(page, np.float32), (0, 0), dice.uniform(0.2, 0.8))
    noise = np.random.default_rng(seed).normal(0, dice.uniform(0, 6), pixels.shape)
    return np.asarray(np.clip(pixels + noise, 0, 255), np.uint8)


def detector_input(page: np.ndarray) -> np.ndarray:
    normal = (page / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return np.ascontiguousarray(normal.transpose(2, 0, 1)[None], np.float32)


def recognizer_inputs(page: np.ndarray, chances: np.ndarray) -> list[np.ndarray]:
    """The lines that the detector found, from the top down, with PaddleOCR's thresholds."""
    boxes = cv2.connectedComponentsWithStats((chances > 0.3).astype(np.uint8))[2][1:, :4]
    lines = []
    for left, top, width, height in sorted(boxes.tolist(), key=lambda box: box[1]):
        if height < 4 or chances[top : top + height, left : left + width].mean() < 0.6:
            continue
        more = round(1.5 * width * height / (2 * (width + height)))
        crop = page[
            max(top - more, 0) : top + height + more, max(left - more, 0) : left + width + more
        ]
        size = (max(round(LINE_HEIGHT * crop.shape[1] / crop.shape[0]), 8), LINE_HEIGHT)
        line = cv2.resize(crop, size).astype(np.float32) / 127.5 - 1
        line = np.pad(line, [(0, 0), (0, max(320 - size[0], 0)), (0, 0)])
        lines.append(np.ascontiguousarray(line.transpose(2, 0, 1)[None]))
    return lines


def load(folder: Path, threads: int, bfloat16: bool = False) -> Model:
    config = inference.Config(str(folder))
    config.set_cpu_math_library_num_threads(threads)
    if bfloat16:
        config.enable_mkldnn_bfloat16()
    predictor = inference.create_predictor(config)
    return lambda x: np.asarray(predictor.run([x])[0][0])


def read(page: np.ndarray, detect: Model, recognize: Model) -> list[int]:
    """The characters' indices, with -1 after each line."""
    text: list[int] = []
    for line in recognizer_inputs(page, detect(detector_input(page))[0]):
        best = recognize(line).argmax(-1)
        text += [*best[(best != 0) & (np.diff(best, prepend=0) != 0)].tolist(), -1]
    return text


def differences(text: list[int], exact: list[int]) -> int:
    edits = difflib.SequenceMatcher(None, text, exact, autojunk=False).get_opcodes()
    return sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detector", type=Path)
    parser.add_argument("recognizer", type=Path)
    parser.add_argument("--fonts", type=Path, nargs="*", default=[], help="TrueType files")
    parser.add_argument("--calibration-pages", type=int, default=4)
    parser.add_argument("--pages", type=int, default=12)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    folders = args.detector, args.recognizer
    readers = {
        name: [load(folder, args.threads, name == "bfloat16") for folder in folders]
        for name in ("float32", "bfloat16")
    }
    pages = [draw_page(args.pages + i, args.fonts) for i in range(args.calibration_pages)]
    images = [detector_input(page) for page in pages]
    found = [readers["float32"][0](image)[0] for image in images]
    lines = [x for pair in zip(pages, found, strict=True) for x in recognizer_inputs(*pair)]
    readers["int8"] = []
    for folder, samples in zip(folders, (images, lines), strict=True):
        with tempfile.TemporaryDirectory() as output:
            print(inference.quantize(folder, samples, output, threads=args.threads))
            readers["int8"].append(load(Path(output), args.threads))

    seconds = dict.fromkeys(readers, 0.0)
    wrong = dict.fromkeys(readers, 0)
    characters = 0
    for seed in range(args.pages):
        page, texts = draw_page(seed, args.fonts), {}
        for name, models in readers.items():
            start = time.perf_counter()
            texts[name] = read(page, *models)
            seconds[name] += time.perf_counter() - start
            wrong[name] += differences(texts[name], texts["float32"])
        characters += len(texts["float32"])
    for name in readers:
        print(
            f"{name:9}{1 - wrong[name] / characters:8.2%} of {characters} characters as in float32,"
            f" {seconds[name] / args.pages:.3f} s a page"
        )
    return int(max(wrong.values()) > (1 - LEAST_AGREEMENT) * characters)


if __name__ == "__main__":
    sys.exit(main())
