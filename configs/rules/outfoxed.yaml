# The standard game: find the thief among 16 suspects before the fox escapes.
# `fox rules outfoxed` prints every key.
version: 1
game: outfoxed
