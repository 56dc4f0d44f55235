# Every setting of the pipeline. A section has the name of its stage; docs/reference.md lists
# all the keys. After a change, `dvc repro` reruns only what the change affects.

engine:
  path: /usr/games/stockfish  # any UCI engine; `make setup` finds Stockfish

hardware:  # passed to Lightning's Trainer
  accelerator: cpu
  devices: 1
  precision: 32-true
  strategy: auto

# Each study's games. `games` is a PGN file (plain, zst, gz, bz2, xz or zip) or a folder, in which
# `glob` picks files. Filters: min_rating, max_rating, players, since, until, time_controls,
# max_pieces, max_games.
ingest:
  squares: {games: data/starter/masters.pgn.zst, max_games: null}
  player: {games: data/starter/kasparov.pgn.zst, max_games: null}
  endgames: {games: data/starter/endgames.pgn.zst, max_games: null, max_pieces: 5}

label_squares:  # `source: eval` reads the file's [%eval] comments and needs no search
  squares: {source: engine, nodes: 1000, first_ply: 10, clip: 10}
  player: {source: engine, nodes: 1000, first_ply: 10, clip: 10}

label_endgames:
  tables: data/starter/endgame-wdl.csv.zst  # or a folder of Syzygy tables, label tables or both
  cursed_as_draw: true
  max_missing: 0.01  # stop if a greater share of the positions has no value
  use_engine: false  # let the engine label those; its labels are not exact

split:  # shares of the games; the rest is for training
  validation: 0.1
  test: 0.1
  seed: 0

squares:
  player: Kasparov

classify:  # random walks from every endgame
  walks: 64
  max_plies: 100
  seed: 0

train_endgames:
  shared:  # an arm may override any of these
    learning_rate: 0.001
    weight_decay: 0.0
    batch_size: 512
    width: 64
    depth: 2
    max_epochs: 100
    patience: 5
    schedule: constant
    seeds: 3
  arms:  # each also trains ARM_small on a quarter of the games, and the shares in `curve`
    single: {curve: [0.125, 0.5]}
    degree: {router: degree, members: 4, curve: [0.125, 0.5]}
    walk: {router: walk, members: 4}
    random: {router: random, members: 4}
    material: {router: material, members: 4}
    wide: {widen: 4}  # one net with the parameters of four
    best:
      net: pieces
      learning_rate: 0.005
      weight_decay: 1.0
      width: 48
      max_epochs: 12
      patience: 12
      schedule: cosine
      seeds: 1

endgames:
  random_games: 1000  # games of random moves, whose endgames are set beside people's
  seed: 0

sweep:
  arm: degree  # the stage's short sweep of an endgame arm; `chessworth sweep` takes its own
  trials: 6
  endgames:
    seed: 0
    prune: true
    warmup: 10  # epochs before pruning starts; slow starters often end best
    space:
      learning_rate: {low: 0.0003, high: 0.03, log: true}
      weight_decay: {low: 0.0, high: 1.0}
      batch_size: {choices: [256, 512, 1024]}
      width: {low: 32, high: 192, log: true}
      depth: {low: 1, high: 3}
      members: {low: 2, high: 6}  # ensembles only
  squares:
    seed: 0
    prune: true
    warmup: 2
    space:
      learning_rate: {low: 0.001, high: 0.03, log: true}
      weight_decay: {low: 0.0, high: 0.1}
      batch_size: {choices: [2048, 4096, 8192, 16384]}
      width: {low: 16, high: 128, log: true}  # paper only
      depth: {low: 1, high: 3}  # paper only
      shrinkage: {low: 20, high: 2000, log: true}  # adjusted only

shapley:
  nodes: 1000
  budget: 2000  # evaluations a position; up to 10 pieces besides the kings are exact
  seed: 0
  compare:  # the engine against itself at a second node limit
    fen: rk2K3/NPR5/8/8/8/8/8/4Q3 w - - 0 1
    nodes: 10000
  # From Spinnato (2025). A position of your own needs only a name and a FEN.
  positions:
    - name: Two rooks against a queen
      fen: 8/2k5/2q5/8/4R3/4RK2/8/8 w - - 0 1
      published: {e3: 0.282, e4: 0.279, c6: -0.561}
      claim:
        text: the rooks are of like value, and between them they offset the queen.
        alike: [e3, e4]
        cancel: [e3, e4, c6]
    - name: Self-blocking pawn
      fen: Q7/3rpkp1/4p1p1/8/2K2P2/5R2/8/6q1 w - - 0 1
      published: {a8: 0.415, f3: 0.301, f4: -0.155, g1: -0.456, d7: -0.307, g6: -0.088, g7: -0.08, e7: -0.071, e6: -0.028}
      claim:
        text: the pawn on f4 works against White.
        hinders: [f4]
    - name: Bishop against knight
      fen: 8/3k4/3np2p/p5p1/P5P1/1P2B3/2K4P/8 w - - 0 1
      claim:
        text: the bishop counts for more than the knight.
        outweighs: [[e3, d6]]
    - name: Good knight, bad bishop
      fen: 8/4B3/1K6/2Pknp2/4p1p1/4P1P1/8/8 b - - 0 133
      published: {e5: -0.404, e7: 0.272, c5: 0.25, g3: 0.107, e3: 0.101, g4: -0.254, e4: -0.238, f5: -0.221}
      claim:
        text: the knight counts for more than the bishop.
        outweighs: [[e5, e7]]
    - name: Trapped rook
      fen: 8/4k3/1p1p4/pr1Pp3/4P3/PP1K4/1R6/8 w - - 0 31
      published: {b2: 0.564, b5: -0.324, e4: 0.184, a3: 0.17, d5: 0.136, b3: 0.026, a5: -0.098, d6: -0.084, e5: -0.064, b6: -0.034}
      claim:
        text: White's free rook counts for more than Black's trapped one.
        outweighs: [[b2, b5]]
    - name: Pins
      fen: k7/rqQ3K1/8/8/8/5B2/8/8 w - - 0 1
      published: {c7: 0.583, f3: 0.413, a7: -0.271, b7: -0.226}
      claim:
        text: the pinning bishop counts for more than the pinned queen.
        outweighs: [[f3, b7]]
    - name: Non-contributing piece
      fen: rk2K3/NPR5/8/8/8/8/8/4Q3 w - - 0 1
      published: {e1: 0.311, c7: 0.236, b7: 0.071, a7: 0.021, a8: -0.14}
      claim:
        text: no piece counts for less than the knight.
        outweighs: [[e1, a7], [c7, a7], [b7, a7], [a8, a7]]
    - name: Engines compared
      fen: 5rkq/3prp1p/5RpP/p1p5/5Q2/1B4P1/P4PK1/8 w - - 0 1
      published: {f4: 0.58, f6: 0.412, h8: -0.296, b3: 0.192, h6: 0.131, e7: -0.242, f8: -0.217, a5: -0.101, g6: -0.1}
      claim:
        text: for Stockfish, the rook on f6 counts for more than Black's queen.
        outweighs: [[f6, h8]]
    - name: Active king
      fen: 5Q2/5p1p/1pPr2p1/6k1/8/3pP2P/2q2PP1/3R1K2 w - - 4 44
      published: {f8: 0.511, d1: 0.305, c6: 0.167, f2: 0.078, c2: -0.445, d6: -0.218, d3: -0.152, f7: -0.136, g6: -0.084}
      claim:
        text: the passed pawn on d3 counts for more than those on b6, g6 and h7.
        outweighs: [[d3, b6], [d3, g6], [d3, h7]]

multiway:
  fen: 8/6Q1/8/8/8/5K2/7k/8 w - - 10 6  # the queen ending of Cai (2025)
  depth: 4  # plies
  symmetry: true
  max_vertices: 1000000
  seed: 0

influence:
  penalties: [1, 100, 1000, 10000, 100000]  # ridge; each model takes its best on the validation games

fairy:
  positions: 5000  # middlegame positions, each used in both colours
  first_ply: 20
  seed: 0
