# Answers are shown once, and players must remember them.
version: 1
game: outfoxed
from_memory: true
