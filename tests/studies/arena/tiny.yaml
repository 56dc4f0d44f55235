label_arena: {labels: 1500}
fit_arena:
  tuned: {max_epochs: 3, batch_size: 256}
  self_play: null
  trial: {games: 20, depth: 1}
arena:
  ranking: {games: 20, depth: 2}
  mobility: {games: 4, nodes: 300, cost: 1.3}
  influence: {games: 2, depth: 1, nodes: 300, cost: 45}
