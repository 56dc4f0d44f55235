# The positions of Spinnato (2025), with its values. One of your own needs only a name and a FEN.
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
