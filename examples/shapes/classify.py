#!/usr/bin/env python3
"""Classifies a drawing of 16 x 16 marks, such as triangle.txt, with proa.inference."""

import sys
from pathlib import Path

import numpy as np

from proa import inference

predictor = inference.create_predictor(inference.Config(Path(__file__).parent))
ink = [[mark == "#" for mark in line] for line in Path(sys.argv[1]).read_text().split()]
outputs = predictor.run([np.array([[ink]], np.float32)])
probability, name = max(zip([p.item() for p in outputs], predictor.get_output_names(), strict=True))
print(f"{name} ({probability:.1%})")
