"""The compiled engine, which knows no game by name."""
