ingest:
  squares: {max_games: 60}
  player: {max_games: 12}
label_squares:
  squares: {nodes: 50, first_ply: 30, ply_step: 1}
  player: {nodes: 50, first_ply: 30, ply_step: 1}
squares:
  min_games: 3
  paper: {max_epochs: 2}
  adjusted: {max_epochs: 2}
