from pathlib import Path

#: Six moves of a duel, saved from the page of 0.1.0.
AGAINST_PRETRAINED = Path(__file__).parents[1] / "stored" / "1" / "record-pretrained.json"
