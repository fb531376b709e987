"""A game as a transcript, or as a moving picture."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from fox_agents.system.files import atomic_file, write_atomically
from fox_envs import FoxError, Reply, State
from fox_envs.calls import Call, Calls, Question
from fox_envs.drawing.pen import Pen
from fox_envs.drawing.raster import rasterise
from fox_envs.drawing.scene import Panel, Scene
from fox_envs.rule_sets import RuleSets
from fox_train.classroom.match import Event, Match
from fox_train.evaluation.explanation import quoted
from fox_train.evaluation.tables import title
from fox_train.evaluation.transcript import Transcript

_CAPTION_HEIGHT = 44
_COLOURS = 128
# The last frame stays this many times as long.
_LAST_FRAME = 4
# Pillow holds every frame until the file is written.
_MOST_FRAMES = 1000


class Heard(Calls):
    """The replies of one game, which come from the `stored` calls where those have them."""

    def __init__(self, stored: Transcript | None = None) -> None:
        super().__init__()
        self._stored = stored
        self.calls: list[Call] = []

    def recall(self, question: Question, attempt: int) -> Reply | None:
        return None if self._stored is None else self._stored.recall(question, attempt)

    def keep(self, call: Call) -> None:
        self.calls.append(call)

    def lines(self, state: State) -> Iterator[str]:
        """On what was said in one position."""
        for call in self.calls:
            if call.question.state is not None and call.question.state.record == state.record:
                lines = quoted(call.reply.text or "", call.reply.reasoning)
                yield from (f"     {line}" for line in lines)


def transcript(match: Match, about: str = "", heard: Heard | None = None) -> str:
    """`about` stands for the name of its rules."""
    numbered, heard = list[str](), heard or Heard()
    for number, move in enumerate(match.moves, start=1):
        numbered += [f"{number:3}. {move}", *heard.lines(move.before)]
    if last_words := [*heard.lines(match.state)]:
        forfeit = f"Player {match.state.player} names no legal move, and forfeits."
        numbered += [f"{len(match.moves) + 1:3}. {forfeit}", *last_words]
    heading = f"{about or title(RuleSets([match.rules]))}, {match.origin}"
    rules = match.state.rules_in_words()
    return "\n".join([heading, *rules, "", match.lines()[0], *numbered, "", str(match.state), ""])


def check_file_name(path: Path) -> None:
    if path.suffix.lower() not in (".gif", ".txt", ".json"):
        raise FoxError(f"{path}: --out takes a .gif, a .txt transcript or a .json record")


def write_replay(
    match: Match,
    path: Path,
    seconds: float,
    width: int,
    about: str = "",
    heard: Heard | None = None,
) -> None:
    """In the form that the file's name asks for."""
    check_file_name(path)
    if path.suffix.lower() == ".json":
        match.save(path)
    elif path.suffix.lower() == ".txt":
        write_atomically(path, transcript(match, about, heard).encode())
    else:
        _write_gif(match, path, seconds, width)


def _write_gif(match: Match, path: Path, seconds: float, width: int) -> None:
    events = _shown(match)
    # One palette for all frames lets the file hold only what changes between them.
    ends = [_frame(state, "", width) for state in (events[0].state, match.state)]
    both = Image.new("RGB", (2 * width, ends[0].height))
    for number, frame in enumerate(ends):
        both.paste(frame, (number * width, 0))
    palette = both.quantize(_COLOURS, Image.Quantize.FASTOCTREE)
    first, *rest = (
        _frame(state, text, width).quantize(palette=palette, dither=Image.Dither.NONE)
        for text, state in events
    )
    durations = [round(1000 * seconds * times) for times in [1] * len(rest) + [_LAST_FRAME]]
    with atomic_file(path) as file:
        duration = durations if rest else durations[0]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)


def _shown(match: Match) -> list[Event]:
    """A frame for each event or, if those are too many, for each move."""
    if len(match.moves) >= _MOST_FRAMES:
        raise FoxError(f"a GIF has at most {_MOST_FRAMES:,} frames; write a .txt instead")
    if 0 < len(events := match.events()) <= _MOST_FRAMES:
        return events
    return list(map(Event, match.lines(), [*match.positions[:-1], match.pictured]))


def _frame(state: State, caption: str, width: int) -> Image.Image:
    picture = rasterise(state.scene())
    below = Panel(picture.width, _CAPTION_HEIGHT)
    Pen(below).text(
        16, _CAPTION_HEIGHT / 2 - 2, caption, 24, align="start", room=picture.width - 32
    )
    frame = Image.new("RGB", (picture.width, picture.height + _CAPTION_HEIGHT))
    frame.paste(picture)
    frame.paste(rasterise(Scene(caption, [below])), (0, picture.height))
    height = round(frame.height * width / frame.width)
    return frame.resize((width, height), Image.Resampling.BOX if width < frame.width else None)
