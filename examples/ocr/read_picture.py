#!/usr/bin/env python3
"""Reads the text in a picture with PaddleOCR 2.10, unmodified, running on proa."""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import proa


def require_model(folder: Path) -> None:
    """PaddleOCR would fill a folder that lacks one by downloading a model of its own choice."""
    for name in ("inference.pdmodel", "inference.pdiparams"):
        if not (folder / name).is_file():
            raise ValueError(f"there is no {folder / name}")


def open_picture(file: Path) -> Image.Image:
    """Puts white behind it: without its alpha, a clear background is often as black as the ink."""
    picture = ImageOps.exif_transpose(Image.open(file)).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    for flag, job in (("--det", "finds"), ("--cls", "turns"), ("--rec", "reads")):
        parser.add_argument(
            flag, type=Path, required=True, metavar="FOLDER", help=f"the model that {job} lines"
        )
    parser.add_argument(
        "--dictionary",
        metavar="FILE",
        help="the characters of --rec, if they are not those of the Chinese and English model",
    )
    args = parser.parse_args()

    try:
        picture = open_picture(args.picture)
        for folder in (args.det, args.cls, args.rec):
            require_model(folder)
        if args.dictionary and not os.path.isfile(args.dictionary):
            raise ValueError(f"there is no {args.dictionary}")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        sys.exit(f"error: {error}")

    # PaddleOCR imports albumentations, which would look online for a newer version of itself.
    os.environ.setdefault("NO_ALBUMENTATIONS_UPDATE", "1")
    proa.install_as_paddle()
    from paddleocr import PaddleOCR

    try:
        reader = PaddleOCR(
            det_model_dir=str(args.det),
            cls_model_dir=str(args.cls),
            rec_model_dir=str(args.rec),
            rec_char_dict_path=args.dictionary,
            use_angle_cls=True,
            show_log=False,
        )
        (lines,) = reader.ocr(np.array(picture)[:, :, ::-1])  # It takes blue first, as OpenCV does.
    except (IndexError, ValueError) as error:
        sys.exit(f"error: {error}\nIs each model whole and under its flag, and --dictionary right?")
    if not lines:
        print("No text was found", file=sys.stderr)
    for _, (text, confidence) in lines or ():
        print(f"{confidence:6.1%}  {text}")


if __name__ == "__main__":
    main()
