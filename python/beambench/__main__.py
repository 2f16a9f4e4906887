"""The command `beambench`, as `python3 -m beambench`."""

import os
import sys

from . import _core


def main() -> None:
    """Do what the program's arguments ask for, and exit."""
    sys.exit(_core.run_command([b"beambench", *map(os.fsencode, sys.argv[1:])]))


if __name__ == "__main__":
    main()
