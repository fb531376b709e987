# MaskablePPO with a memory, whether or not the rules hide the past.
version: 1
algorithm: maskable-ppo
memory: true
