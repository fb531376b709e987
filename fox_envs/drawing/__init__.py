"""Scenes, the artwork that games share, and the back ends that show a scene."""
