# The quick learner against its own past, for any race. It never meets greedy.
version: 1
algorithm: quick
self_play: true
latest_share: 0.8
