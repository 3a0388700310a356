"""usage: python -m proa SCRIPT [ARGUMENT...]
       python -m proa -m MODULE [ARGUMENT...]

Runs Python with `import paddle` giving proa, there and in the Python processes that it starts.
To run a saved model, see `proa --help`."""

import os
import sys
from pathlib import Path


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or not __package__:
        sys.exit(__doc__)
    if arguments[0] in ("-h", "--help"):
        print(__doc__)
        return
    if sys.flags.ignore_environment:
        sys.exit("proa: `python -m proa` sets PYTHONPATH, so it cannot work under -E or -I")
    paths = [str(Path(__file__).with_name("_stand_in")), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    # A new interpreter, with this one's options, runs the script exactly as `python` would.
    *options, module = sys.orig_argv[1 : -len(arguments)]
    flags = (module.partition("proa")[0] or options.pop()).removesuffix("m")
    if flags != "-":  # As in `python -um proa`.
        options.append(flags)
    os.execv(sys.executable, [sys.executable, *options, *arguments])


if __name__ == "__main__":
    main()
