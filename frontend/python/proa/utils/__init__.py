"""`paddle.utils`."""

from proa import _missing, _unsupported
from proa.utils import dlpack, download, layers_utils, unique_name
from proa.utils._deprecation import deprecated
from proa.utils._install_check import require_version, run_check
from proa.utils.environments import strtobool
from proa.utils.layers_utils import *  # noqa: F403
from proa.utils.layers_utils import _hash_with_id as _hash_with_id
from proa.utils.lazy_import import try_import

__all__ = [
    "deprecated", "dlpack", "download", "layers_utils", "require_version", "run_check", "strtobool",
    "try_import", "unique_name",
]  # fmt: skip


_unsupported.declare(
    f"{__name__}.cpp_extension",
    "an extension is compiled against Paddle's own headers and library",
    """BuildExtension CUDAExtension CppExtension get_build_directory load
    load_op_meta_info_and_register_op setup extension_utils.load_op_meta_info_and_register_op""",
)
_missing.explain_missing_names(__name__)
