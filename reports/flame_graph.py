"""The flame graph of a profile, with one graph for each run, one above the other."""
from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from .canvas import MARGIN, WIDTH, Canvas, Chart, label
from .share_chart import fills_for
from .view import Frame, Heading, ProfiledRun
from .wording import counted

MAX_DEPTH = 64
_ROW_HEIGHT = 0.22
_DEEP_ROW_HEIGHT = 0.15  # for real stacks
_STALLED = "stalled on memory"
_TITLE_ROWS = 1.8
_LETTERS_ACROSS = 128  # of the frames' names, in the whole width
_MIN_WIDTH = 0.002  # of the whole width


def flame_graph(heading: Heading, runs: list[ProfiledRun]) -> Chart:
    """Each run must have frames. The first frame is the root, which gets the whole width."""
    graphs = [[frame for frame in run.frames
               if frame.share >= _MIN_WIDTH * run.frames[0].share and frame.depth < MAX_DEPTH]
              for run in runs]
    heights = [max(frame.depth for frame in frames) + 1 + _TITLE_ROWS for frames in graphs]
    colours = {state: fill["facecolor"] for state, fill in fills_for([*runs[0].states, _STALLED]).items()
               if any(frame.state == state for frames in graphs for frame in frames)}
    are_real = bool(runs[0].wait_events)
    row_height = _DEEP_ROW_HEIGHT if are_real else _ROW_HEIGHT
    canvas = Canvas(f"flame graph at {counted(runs[0].clients, 'client')}", heading,
                    [(state, Patch(color=colour)) for state, colour in colours.items()], left=MARGIN,
                    right=MARGIN, height=row_height * sum(heights), axis_room=0.15,
                    note=f"A box is a {'function' if are_real else 'scope'} or a [wait], and stands on its "
                         "caller. Shares are of all client time. Waits for a CPU or the client are left "
                         "out.")
    (axes,) = canvas.axes
    axes.set(xlim=(0, 1), ylim=(0, sum(heights)))
    axes.set_axis_off()
    top = sum(heights)
    for run, frames, height in zip(runs, graphs, heights):
        axes.text(0, top - _TITLE_ROWS + 0.5, label(run.variant, int(WIDTH * 10)), weight="bold")
        top -= height
        _draw_frames(axes, frames, top, colours)
    return canvas.finish("flame")


def _draw_frames(axes: Axes, frames: list[Frame], bottom: float, colours: dict[str, str]) -> None:
    whole = frames[0].share
    axes.barh([bottom + frame.depth for frame in frames], [frame.share / whole for frame in frames], 1,
              left=[frame.start / whole for frame in frames], align="edge", edgecolor="white", linewidth=0.8,
              color=[colours[frame.state] for frame in frames])
    for frame in frames:
        room = int(frame.share / whole * _LETTERS_ACROSS) - 1
        if room >= 5:
            axes.text(frame.start / whole + 0.004, bottom + frame.depth + 0.45,
                      label(_text_of(frame, room), room), size=7.5, va="center")


def _text_of(frame: Frame, room: int) -> str:
    """The colour of a wait such as [LWLock:WALWrite] tells its type, so that goes before its name does."""
    shortest = frame.name.rstrip("]").partition(":")[2] if frame.name.startswith("[") else ""
    texts = [f"{frame.name} {frame.share:.1%}", frame.name, shortest or frame.name]
    return next((text for text in texts if len(text) <= room), texts[-1][:room - 1] + "…")
