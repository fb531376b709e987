"""Playing in words: what a reader is shown, and how their reply is read."""
