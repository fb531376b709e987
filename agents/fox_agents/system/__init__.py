"""Files and terminals, for this package and the one above it."""
