#!python
"""The `proa` command that pip installs. It finds the package without the delay of importing it."""

import importlib.util
import os
import sys

package = importlib.util.find_spec("proa")
if package is None or package.origin is None:
    sys.exit("proa: the package of this command is gone; install it again")
os.execv(os.path.join(os.path.dirname(package.origin), "_program"), sys.argv)
