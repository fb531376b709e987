import math


def tolerance(rate, games, reference_games=math.inf):
    """Four standard errors of the difference from a reference figure."""
    return 4 * math.sqrt(rate * (1 - rate) * (1 / games + 1 / reference_games))
