# MaskablePPO against its own past, for any race. It never meets greedy.
version: 1
algorithm: maskable-ppo
self_play: true
