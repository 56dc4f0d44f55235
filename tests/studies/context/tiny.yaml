train_context:
  shared: {max_epochs: 2, batch_size: 128}
context: {games: 8, table_games: 8, depth: 1, plugin_games: 2, plugin_depth: 1, lore_pairs: 6, lore_nodes: 50}
