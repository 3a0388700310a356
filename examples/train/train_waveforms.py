#!/usr/bin/env python3
"""Trains a network to tell sine, square, sawtooth and triangle waves apart, and exports it."""

import argparse
import sys
from pathlib import Path

import waveforms
from tqdm import tqdm

import proa as paddle
from proa import inference


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the model goes")
    parser.add_argument("--epochs", type=int, default=8)
    args = parser.parse_args()
    if args.epochs < 1:
        sys.exit(f"error: --epochs must be at least 1, but is {args.epochs}")
    try:
        args.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        sys.exit(f"error: cannot make the folder {args.folder}: {error.strerror}")

    paddle.seed(0)
    net = waveforms.network()
    batches = paddle.io.DataLoader(waveforms.Waveforms(4096, seed=0), batch_size=64, shuffle=True)
    progress = tqdm(waveforms.train(net, batches, args.epochs), total=args.epochs * len(batches))
    for loss in progress:
        progress.set_postfix(loss=f"{loss:.3f}", refresh=False)

    held_out = waveforms.Waveforms(1000, seed=1)
    print(f"Accuracy on {len(held_out)} new waveforms: {waveforms.accuracy(net, held_out):.1%}")

    try:
        waveforms.export(net, args.folder)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    predictor = inference.create_predictor(inference.Config(args.folder, "model"))
    (logits,) = predictor.run([held_out.signals])
    right = logits.argmax(1) == held_out.labels
    print(f"Accuracy of the model exported to {args.folder}: {right.mean():.1%}")


if __name__ == "__main__":
    main()
