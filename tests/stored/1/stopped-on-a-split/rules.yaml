version: 1
game: fleeting-foxes
observe_rules: true
rule_sets: race-tracks:train:2
