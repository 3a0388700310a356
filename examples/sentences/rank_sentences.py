#!/usr/bin/env python3
"""Ranks sentences by how near each is in meaning to a query, with all-MiniLM-L6-v2."""

import argparse
import json
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import minilm
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

import proa as paddle
from proa import inference

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FILES = ["config.json", "tokenizer.json", "model.safetensors"]
MAX_TOKENS = 256  # The model's own setting.
BATCH = 32
TOLERANCE = 1e-5


def find_model(folder: Path | None) -> Path:
    if folder is None:
        from huggingface_hub import hf_hub_download  # Not needed with --weights.

        files = [Path(hf_hub_download(MODEL, name)) for name in FILES]
        return files[0].parent
    for name in FILES:
        if not (folder / name).is_file():
            raise ValueError(f"there is no {folder / name}: --weights takes a copy of {MODEL}")
    return folder


def read_json(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{file} does not hold a JSON object: {error}") from error


def load_tokenizer(file: Path) -> Any:
    """Works on either side of tokenizers 1.0, since transformers may hold that package back."""
    settings = read_json(file)
    # The file cuts and pads every text to 128 tokens. `embed` pads to the longest of a batch.
    settings["truncation"] = {"max_length": MAX_TOKENS, "strategy": "LongestFirst", "stride": 0}
    settings["padding"] = None
    try:
        tokenizer: Any = Tokenizer.from_str(json.dumps(settings))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    except Exception as error:  # Before 1.0, it raises nothing narrower.
        raise ValueError(f"{file} is not a tokenizer: {error}") from error


def embed(predictor: inference.Predictor, tokenizer: Any, texts: list[str]) -> NDArray[Any]:
    vectors = []
    for start in range(0, len(texts), BATCH):
        batch = tokenizer.encode_batch(texts[start : start + BATCH])
        tokens, mask = np.zeros((2, len(batch), max(map(len, batch))), np.int64)
        for row, text in enumerate(batch):
            tokens[row, : len(text)], mask[row, : len(text)] = text.ids, 1
        vectors += predictor.run([tokens, mask])
    return np.concatenate(vectors)


def check(vectors: NDArray[Any], texts: list[str], model: Path) -> None:
    """transformers tokenizes each text itself and pads none, so those steps are checked too."""
    import transformers

    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    original = transformers.AutoModel.from_pretrained(model).eval()
    means = []
    for text in texts:
        inputs = tokenizer(text, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        means.append(original(**inputs).last_hidden_state[0].mean(0).detach().numpy())
    expected = np.array(means) / np.linalg.norm(means, axis=1, keepdims=True)
    difference = np.abs(vectors - expected).max()
    print(f"The vectors differ from transformers' by at most {difference:.1e}")
    if not difference <= TOLERANCE:
        sys.exit(f"error: that is more than {TOLERANCE:.0e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("query")
    parser.add_argument("sentences", nargs="*")
    parser.add_argument("--file", type=Path, help="more sentences, one a line")
    parser.add_argument(
        "--weights", type=Path, metavar="FOLDER", help=f"a copy of {MODEL}; the hub is not used"
    )
    parser.add_argument("--export", type=Path, metavar="FOLDER", help="keep the exported model")
    parser.add_argument("--check", action="store_true", help="compare with transformers' vectors")
    args = parser.parse_intermixed_args()
    if args.check and not (find_spec("torch") and find_spec("transformers")):
        sys.exit("error: --check needs the original: pip install torch transformers")

    try:
        lines = args.file.read_text(encoding="utf-8").splitlines() if args.file else []
        sentences = [text for text in [*args.sentences, *lines] if text.strip()]
        if not sentences:
            raise ValueError("there is nothing to rank: give sentences after the query, or --file")
        model = find_model(args.weights)
        tokenizer = load_tokenizer(model / "tokenizer.json")
        net = minilm.from_torch(
            read_json(model / "config.json"),
            paddle.load(model / "model.safetensors", safetensors=True, return_numpy=True),
        )
        with tempfile.TemporaryDirectory() as scratch:
            folder = args.export or Path(scratch)
            minilm.export(net, folder)
            predictor = inference.create_predictor(inference.Config(folder, "model"))
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")

    texts = [args.query, *sentences]
    vectors = embed(predictor, tokenizer, texts)
    similarities = vectors[1:] @ vectors[0]
    for i in np.argsort(-similarities):
        print(f"{similarities[i]:6.3f}  {sentences[i]}")
    if args.check:
        check(vectors, texts, model)


if __name__ == "__main__":
    main()
