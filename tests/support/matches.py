def play_on(match, seats):
    """To the end of the game, with a policy in each seat."""
    while not match.state.is_over:
        match.play(match.choice_of(seats[match.state.player], seats))
