"""Watching and playing single games: records, replays, the terminal and the web page."""
