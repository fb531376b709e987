# MaskablePPO with one network that scores and values each legal move from its features.
version: 1
algorithm: strong-ppo
