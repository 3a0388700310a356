#!/usr/bin/env python3
"""Installs enough of CUDA to build with, from NVIDIA's wheels, and prints its CUDA_HOME."""

import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1] / "environment"))

import environment

WHEELS = [
    "nvidia-cublas==13.1.0.3",
    "nvidia-cuda-cccl==13.0.85",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cudnn-cu13==9.19.0.56",
    "nvidia-nvvm==13.0.88",
]


def install(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [str(folder / "bin/pip"), "install", "--quiet", "--no-deps", f"--target={folder}/wheels"]
    subprocess.run([*pip, *WHEELS], stdout=sys.stderr, check=True)
    for header in (folder / "wheels/nvidia/cudnn/include").glob("*.h"):
        header.rename(folder / "wheels/nvidia/cu13/include" / header.name)


if __name__ == "__main__":
    print(environment.make_once("cuda", str(WHEELS), install) / "wheels/nvidia/cu13")
