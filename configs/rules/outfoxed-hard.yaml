# The published variant with a faster fox.
version: 1
game: outfoxed
fox_steps: 4
