# Laid over params.yaml, so that every stage runs in a moment. Of the arms, only these are kept.
ingest:
  squares: {max_games: 60}
  player: {max_games: 12}
  endgames: {max_games: 150}
label_squares:
  squares: {nodes: 50, first_ply: 30}
  player: {nodes: 50, first_ply: 30}
squares:
  min_games: 3
  paper: {max_epochs: 2}
  adjusted: {max_epochs: 2}
classify: {walks: 4, max_plies: 40}
train_endgames:
  shared: {max_epochs: 5, seeds: 1, width: 8}
  arms:
    single: {curve: []}
    degree: {curve: []}
endgames: {random_games: 20}
sweep: {trials: 2, endgames: {warmup: 2}}
multiway: {depth: 2}
shapley:
  nodes: 200
  compare: {fen: 8/2k5/2q5/8/4R3/4RK2/8/8 w - - 0 1, nodes: 400}
  positions:
    - name: pins
      fen: k7/rqQ3K1/8/8/8/5B2/8/8 w - - 0 1
      claim: {text: the bishop outweighs the queen., outweighs: [[f3, b7]]}
fairy: {positions: 100}
