"""Marks answers.py. `python grade.py --help` has the rest."""

import io
import sys

if __name__ == "__main__":
    try:
        from grader.command import main
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. README.md says what to install.")
    # A name may have letters that this terminal lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(main())
