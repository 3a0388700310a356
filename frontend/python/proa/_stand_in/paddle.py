"""What `import paddle` finds under `python -m proa`, which puts this folder on PYTHONPATH."""

import sys

import proa

del sys.modules[__name__]
proa.install_as_paddle()
