"""Scenes, and the back end that turns them into pixels."""
