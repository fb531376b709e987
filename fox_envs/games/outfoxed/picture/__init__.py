"""An Outfoxed! table as a picture. It shows no secret, and no forgotten answer."""

from fox_envs.drawing import art
from fox_envs.drawing.scene import GREEN, INK, SEAT_COLOURS, Panel, Scene
from fox_envs.engine.records import Ending
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.picture.board import draw_board
from fox_envs.games.outfoxed.picture.cards import draw_cards, draw_clues
from fox_envs.games.outfoxed.picture.throw import draw_judging, draw_throw
from fox_envs.games.outfoxed.records import OutfoxedState, Phase
from fox_envs.games.outfoxed.view import status


def scene(game: Outfoxed, state: OutfoxedState) -> Scene:
    board, table = Panel(680, 720, "Board"), Panel(600, 720, "Cards")
    headline = status(game.rules, state)
    colours: dict[int, str] = {Ending.NOT_YET: SEAT_COLOURS[state.player], Ending.WIN: GREEN}
    art.heading(board, headline, colours.get(state.ending, INK))
    draw_board(board, game, state)
    draw_cards(table, game, state)
    draw_clues(table, game.rules, state)
    draw_throw(table, game.rules, state)
    if state.phase == Phase.JUDGE and state.ending == Ending.NOT_YET:
        draw_judging(table, game)
    return Scene(headline, [board, table])
