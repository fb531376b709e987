# MaskablePPO with a memory, for outfoxed-memory.
version: 1
memory: true
