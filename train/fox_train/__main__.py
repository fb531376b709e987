"""`python -m fox_train` is the `fox` command."""

import sys

from fox_train.cli import main

sys.exit(main())
