from proa.incubate.nn import functional

__all__ = ["functional"]
