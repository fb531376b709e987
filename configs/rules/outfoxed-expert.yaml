# The published variant with the fastest fox.
version: 1
game: outfoxed
fox_steps: 5
