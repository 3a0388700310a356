"""What vision models need beyond `proa.nn`."""

from proa.vision import ops as ops
