version: 1
algorithm: mine
seed: 0
opponent: greedy
curve_games: 100
final_games: 200
settings: {}
