"""The `planner` agent."""
