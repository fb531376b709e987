# A longer, irregular track: a harder task.
version: 1
game: fleeting-foxes
track: "...E..H....E.....H.....E..H..E.....H..E."
hen_start: 20
