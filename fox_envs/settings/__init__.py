"""Rules and recipes as validated values, and the files that people write them in."""
