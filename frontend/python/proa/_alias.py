"""Makes `import paddle` give proa."""

import importlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType

from proa import version

__all__ = ["install_as_paddle"]


def _ours(name: str) -> str:
    return "proa" + name.removeprefix("paddle")


class _Alias(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """`paddle.x` is the very module `proa.x`, so that no class or setting exists twice."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname.partition(".")[0] != "paddle":
            return None
        if _ours(fullname) not in sys.modules and not importlib.util.find_spec(_ours(fullname)):
            return None  # `paddle` is proa, so the other finders search proa's folders too.
        return ModuleSpec(fullname, self)

    def exec_module(self, module: ModuleType) -> None:
        # An import returns whatever is in sys.modules at its end.
        sys.modules[module.__name__] = importlib.import_module(ours := _ours(module.__name__))
        # A first import binds a submodule in its package, and would hide a function of its name.
        for name, loaded in list(sys.modules.items()):
            if name.startswith(f"{ours}."):
                sys.modules.setdefault("paddle" + name.removeprefix("proa"), loaded)

    def get_code(self, fullname: str) -> CodeType:
        """What `python -m paddle.x` runs."""
        run = f"run_module({_ours(fullname)!r}, run_name='__main__', alter_sys=True)"
        return compile(f"from runpy import run_module; {run}", f"<{fullname}>", "exec")


def install_as_paddle() -> None:
    """From now on `import paddle` gives proa in this process, even if Paddle is installed."""
    if sys.modules.setdefault("paddle", sys.modules["proa"]) is not sys.modules["proa"]:
        raise RuntimeError("Paddle is already imported: call install_as_paddle() before that")
    # Paddle's clients compare this with Paddle's releases.
    vars(sys.modules["proa"])["__version__"] = version.full_version
    if not any(isinstance(finder, _Alias) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Alias())
