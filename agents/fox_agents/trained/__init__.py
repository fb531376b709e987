"""Agents that are data alone, and their files."""
