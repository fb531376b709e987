version: 1
game: outfoxed
players: 4
max_turns: 500
fox_steps: 3
track_length: 36
die: [eye, eye, eye, 1, 1, 2]
accuse_unseen: false
from_memory: true
board: |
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
suspects:
  Alice: [cape, necklace, watch]
  Arthur: [briefcase, hat, scarf]
  Beatrice: [gloves, scarf, umbrella]
  Belle: [cane, flower, monocle]
  Belvedere: [hat, monocle, watch]
  Charles: [flower, glasses, watch]
  Daisy: [cane, cape, necklace]
  Edith: [briefcase, cape, monocle]
  Gertrude: [cane, flower, necklace]
  Harold: [briefcase, cape, glasses]
  Henry: [cane, glasses, hat]
  Ingrid: [glasses, gloves, umbrella]
  Lily: [gloves, necklace, umbrella]
  Maggie: [gloves, monocle, umbrella]
  Mary: [briefcase, flower, scarf]
  Riley: [hat, scarf, watch]
