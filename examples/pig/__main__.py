"""The `fox` command, knowing Pig. From examples/: python -m pig eval pig --agent mcts"""

import sys

from fox_train.cli import main

sys.exit(main())
