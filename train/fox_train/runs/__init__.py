"""The run folder: its recipe, writing and reading it, and which runs are one method."""
