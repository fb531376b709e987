# MaskablePPO with a memory, for outfoxed-memory.
version: 1
memory: true
# With the default's ten million, a run can end before it stops guessing.
steps: 14_000_000
