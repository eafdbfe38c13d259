"""``python -m evofeat``."""

import sys

from evofeat.cli import main

if __name__ == "__main__":
    sys.exit(main())
