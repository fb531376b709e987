# The rulebook read literally: a face-down suspect may be accused.
version: 1
game: outfoxed
accuse_unseen: true
