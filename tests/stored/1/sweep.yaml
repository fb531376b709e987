version: 1
rules: [fleeting-foxes-mini, {game: outfoxed, fox_steps: 2}]
seeds: [3, 7]
recipe: {steps: 1e5}
grid:
  algorithm: [dqn, values]
