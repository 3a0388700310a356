"""Comparisons and logic, where Paddle files them. All are generated, from phi/ops/compare."""

__all__: list[str] = []
