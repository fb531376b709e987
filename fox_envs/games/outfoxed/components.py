"""The board and the deck of the boxed game."""

BOARD = """\
.F................
.#..aa.........bb.
.#..aa.....cc..bb.
.##########cc.....
.dd.......#.......
.dd..ee...#.......
.....ee...#..ff...
..........#..ff...
........SS#.......
........SS#######.
..gg.......hh...#.
..gg.......hh...#.
......ii.....####.
......ii.....#jj..
.............#jj..
..kk......ll.##...
..kk......ll..#...
..............O...
"""

SUSPECTS = {
    "Alice": ("cape", "necklace", "watch"),
    "Arthur": ("briefcase", "hat", "scarf"),
    "Beatrice": ("gloves", "scarf", "umbrella"),
    "Belle": ("cane", "flower", "monocle"),
    "Belvedere": ("hat", "monocle", "watch"),
    "Charles": ("flower", "glasses", "watch"),
    "Daisy": ("cane", "cape", "necklace"),
    "Edith": ("briefcase", "cape", "monocle"),
    "Gertrude": ("cane", "flower", "necklace"),
    "Harold": ("briefcase", "cape", "glasses"),
    "Henry": ("cane", "glasses", "hat"),
    "Ingrid": ("glasses", "gloves", "umbrella"),
    "Lily": ("gloves", "necklace", "umbrella"),
    "Maggie": ("gloves", "monocle", "umbrella"),
    "Mary": ("briefcase", "flower", "scarf"),
    "Riley": ("hat", "scarf", "watch"),
}
