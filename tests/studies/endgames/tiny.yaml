# Of the arms, only these are kept.
ingest:
  endgames: {max_games: 150}
classify: {walks: 4, max_plies: 40}
train_endgames:
  shared: {max_epochs: 5, seeds: 1, width: 8}
  arms:
    single: {curve: []}
    degree: {curve: []}
endgames: {random_games: 20}
sweep: {trials: 2, endgames: {warmup: 2}}
