#!/usr/bin/env python3
"""Names what a picture shows, with ResNet-18 trained on ImageNet."""

import argparse
import json
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import resnet18
from numpy.typing import NDArray
from PIL import Image, ImageOps

import proa as paddle
from proa import inference

MODEL = "timm/resnet18.a1_in1k"
# That repository has no class names. This one has the same classes, in the same order.
NAMES = "microsoft/resnet-50"

# The model's own settings: the crop is 95% of the shorter side.
SHORTER_SIDE = int(resnet18.SIDE / 0.95)
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)

TOLERANCE = 1e-4


def download(repository: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download  # Not needed with --weights.

    return Path(hf_hub_download(repository, name))


def find_weights(folder: Path | None) -> Path:
    if folder is None:
        return download(MODEL, "model.safetensors")
    if not (file := folder / "model.safetensors").is_file():
        raise ValueError(f"there is no {file}: --weights takes a copy of {MODEL}")
    return file


def class_names(labels: Path | None, use_hub: bool) -> list[str]:
    if labels is not None:
        names = labels.read_text(encoding="utf-8").strip().splitlines()
        if len(names) != resnet18.CLASSES:
            raise ValueError(f"{labels} must have {resnet18.CLASSES} lines, but has {len(names)}")
        return names
    if use_hub:
        table = json.loads(download(NAMES, "config.json").read_bytes())["id2label"]
        return [table[str(i)] for i in range(resnet18.CLASSES)]
    return [f"class {i}" for i in range(resnet18.CLASSES)]


def as_batch(picture: Image.Image) -> NDArray[Any]:
    """The middle of the picture, scaled and normalized."""
    size = [side * SHORTER_SIDE // min(picture.size) for side in picture.size]
    left, top = (round((side - resnet18.SIDE) / 2) for side in size)
    pixels = np.asarray(picture.resize(size, Image.Resampling.BICUBIC))
    middle = pixels[top : top + resnet18.SIDE, left : left + resnet18.SIDE].astype(np.float32)
    batch: NDArray[Any] = ((middle / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)[None]
    return batch


def check(logits: NDArray[Any], picture: Image.Image, weights: Path) -> None:
    """timm prepares the picture itself, so that step is checked too."""
    import timm

    original = timm.create_model(MODEL.removeprefix("timm/"), checkpoint_path=weights).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(original))
    expected = original(prepare(picture)[None]).detach().numpy()
    difference = np.abs(logits - expected).max()
    print(f"The logits differ from timm's by at most {difference:.1e}")
    if not difference <= TOLERANCE:
        sys.exit(f"error: that is more than {TOLERANCE:.0e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument(
        "--weights", type=Path, metavar="FOLDER", help=f"a copy of {MODEL}; the hub is not used"
    )
    parser.add_argument("--labels", type=Path, metavar="FILE", help="class names, one a line")
    parser.add_argument("--export", type=Path, metavar="FOLDER", help="keep the exported model")
    parser.add_argument("--check", action="store_true", help="compare the logits with timm's")
    args = parser.parse_args()
    if args.check and not find_spec("timm"):
        sys.exit("error: --check needs the original: pip install timm")

    try:
        picture = ImageOps.exif_transpose(Image.open(args.picture)).convert("RGB")
        weights = find_weights(args.weights)
        names = class_names(args.labels, use_hub=args.weights is None)
        net = resnet18.from_torch(paddle.load(weights, safetensors=True, return_numpy=True))
        with tempfile.TemporaryDirectory() as scratch:
            folder = args.export or Path(scratch)
            resnet18.export(net, folder)
            predictor = inference.create_predictor(inference.Config(folder, "model"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        sys.exit(f"error: {error}")

    (logits,) = predictor.run([as_batch(picture)])
    probabilities = paddle.nn.functional.softmax(paddle.to_tensor(logits[0])).numpy()
    for i in np.argsort(-probabilities)[:5]:
        print(f"{probabilities[i]:6.1%}  {names[i]}")
    if args.check:
        check(logits, picture, weights)


if __name__ == "__main__":
    main()
