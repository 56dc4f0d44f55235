# A stage has the name of its section of params.yaml. `check` always runs, and first. It lists the
# source files that each stage imports, with their digests, in data/checked/code/STAGE. So a stage
# goes stale when its own code changes, whether that is in src/ or installed.
# Git holds only the scores. Any other `cache: false` would turn off its stage's run cache.
stages:
  check:
    cmd: python -m chessworth.stage check
    always_changed: true
    meta: {format: 2}  # raised when projects of an earlier release must take this file
    outs: [data/checked: {cache: false}]

  ingest:
    foreach: ${ingest}
    do:
      cmd: python -m chessworth.stage ingest ${key}
      deps: [data/checked/code/ingest, "${item.games}"]
      params: ["ingest.${key}"]
      outs: ["data/games/${key}"]

  label_squares:
    foreach: [squares, player]
    do:
      cmd: python -m chessworth.stage label_squares ${item}
      deps: [data/checked/code/label_squares, data/checked/engine, "data/games/${item}"]
      params: ["label_squares.${item}"]
      outs: ["data/labels/${item}.parquet"]

  label_endgames:
    cmd: python -m chessworth.stage label_endgames
    deps:
      - data/checked/code/label_endgames
      - data/checked/engine
      - data/games/endgames/positions.parquet
      - ${label_endgames.tables}
    params: [label_endgames]
    outs: [data/labels/endgames.parquet, reports/counts/label_endgames.json]

  split:  # squares are averaged over all occurrences; an endgame has one value, however common
    foreach: {squares: all, endgames: distinct}
    do:
      cmd: python -m chessworth.stage split ${key} ${item}
      deps: [data/checked/code/split, "data/labels/${key}.parquet"]
      params: [split]
      outs: ["data/splits/${key}.parquet", "reports/counts/split_${key}.json"]

  train_squares:
    foreach: [paper, adjusted]
    do:
      cmd: python -m chessworth.stage train_squares ${item}
      deps:
        - data/checked/code/train_squares
        - data/checked/plugins/squares/${item}
        - data/splits/squares.parquet
      params: ["squares.${item}", squares.seed, hardware]
      outs: ["models/squares/${item}"]
      metrics: ["reports/scores/squares-${item}.json": {cache: false}]

  squares:
    cmd: python -m chessworth.stage squares
    deps:
      - data/checked/code/squares
      - models/squares/paper
      - models/squares/adjusted
      - data/splits/squares.parquet
      - data/labels/player.parquet
      - data/games/squares/games.parquet
      - data/games/player/games.parquet
    params: [squares]
    outs:
      - data/results/squares.npz
      - data/tables/squares.parquet
      - reports/squares
      - reports/metrics/squares.json

  classify:
    cmd: python -m chessworth.stage classify
    deps: [data/checked/code/classify, data/splits/endgames.parquet]
    params: [classify]
    outs: [data/classified/endgames.parquet]

  train_endgames:
    foreach: ${train_endgames.arms}
    do:
      cmd: python -m chessworth.stage train_endgames ${key}
      deps:
        - data/checked/code/train_endgames
        - data/checked/plugins/endgames/${key}
        - data/classified/endgames.parquet
      params: [train_endgames.shared, "train_endgames.arms.${key}", classify, hardware]
      outs:
        - models/endgames/${key}
        - models/endgames/${key}_small
        - data/predictions/endgames/${key}.parquet
      metrics: ["reports/scores/endgames-${key}.json": {cache: false}]

  endgames:
    cmd: python -m chessworth.stage endgames
    deps:
      - data/checked/code/endgames
      - data/checked/engine
      - data/classified/endgames.parquet
      - data/predictions/endgames
      - models/endgames
    params: [endgames, classify, train_endgames.arms]
    outs:
      - data/results/endgames.npz
      - reports/endgames
      - reports/metrics/endgames.json

  label_arena:
    cmd: python -m chessworth.stage label_arena
    deps: [data/checked/code/label_arena, data/checked/engine, data/splits/squares.parquet]
    params: [label_arena]
    outs: [data/arena/labels.parquet]

  positions:
    cmd: python -m chessworth.stage positions
    deps: [data/checked/code/positions, data/checked/positions, data/arena/labels.parquet]
    params: [positions, split]
    outs: [data/positions, reports/counts/positions.json]

  train_context:
    foreach: ${train_context.arms}
    do:
      cmd: python -m chessworth.stage train_context ${key}
      deps:
        - data/checked/code/train_context
        - data/checked/plugins/context/${key}
        - data/positions
      params: [train_context.shared, "train_context.arms.${key}", hardware]
      outs: ["models/context/${key}"]
      metrics: ["reports/scores/context-${key}.json": {cache: false}]

  context:
    cmd: python -m chessworth.stage context
    deps: [data/checked/code/context, data/checked/engine, data/positions, models/context]
    params: [context, train_context.arms]
    outs: [data/results/context.npz, reports/context, reports/metrics/context.json]
    metrics: [reports/scores/context.json: {cache: false}]

  fit_arena:
    cmd: python -m chessworth.stage fit_arena
    deps: [data/checked/code/fit_arena, data/checked/plugins/arena/tuned, data/arena/labels.parquet]
    params: [fit_arena, hardware]
    outs: [models/arena/tuned, reports/arena/tuned.csv]
    metrics: [reports/scores/arena-tuned.json: {cache: false}]

  arena:
    cmd: python -m chessworth.stage arena
    deps:
      - data/checked/code/arena
      - data/arena/labels.parquet
      - data/splits/squares.parquet
      - data/tables/squares.parquet
      - reports/arena/tuned.csv
    params: [arena, fit_arena.tuned]
    outs:
      - data/results/arena.npz
      - reports/arena/ranking.csv
      - reports/metrics/arena.json
    metrics: [reports/scores/arena.json: {cache: false}]

  sweep:
    cmd: python -m chessworth.stage sweep
    deps:
      - data/checked/code/sweep
      - data/checked/plugins/endgames/${sweep.arm}
      - data/classified/endgames.parquet
    params:
      - sweep.arm
      - sweep.trials
      - sweep.endgames
      - train_endgames.shared
      - train_endgames.arms.${sweep.arm}
      - hardware
    outs: [data/results/sweep.npz, reports/metrics/sweep.json]
    metrics: [reports/scores/sweep.json: {cache: false}]

  multiway:
    cmd: python -m chessworth.stage multiway
    deps: [data/checked/code/multiway]
    params: [multiway]
    outs:
      - data/multiway/graph.graphml
      - data/multiway/by-distance.graphml
      - data/multiway/by-community.graphml
      - data/results/multiway.npz
      - reports/multiway
      - reports/metrics/multiway.json
    metrics: [reports/scores/multiway.json: {cache: false}]

  shapley:
    cmd: python -m chessworth.stage shapley
    deps: [data/checked/code/shapley, data/checked/engine, data/checked/shapley]
    params: [shapley]
    outs:
      - data/results/shapley.npz
      - reports/shapley
      - reports/metrics/shapley.json
    metrics: [reports/scores/shapley.json: {cache: false}]

  influence:
    cmd: python -m chessworth.stage influence
    deps: [data/checked/code/influence, data/splits/squares.parquet, models/squares/adjusted]
    params: [influence]
    outs:
      - models/influence
      - data/results/influence.npz
      - data/tables/influence-usual.parquet
      - reports/influence
      - reports/metrics/influence.json
    metrics: [reports/scores/influence.json: {cache: false}]

  fairy:
    cmd: python -m chessworth.stage fairy
    deps: [data/checked/code/fairy, data/splits/squares.parquet]
    params: [fairy]
    outs:
      - data/results/fairy.npz
      - data/tables/fairy-positions.parquet
      - data/tables/fairy-calibration.parquet
      - reports/fairy
      - reports/metrics/fairy.json
    metrics: [reports/scores/fairy.json: {cache: false}]

  register:  # keeps models:/NAME/latest the model in models/
    cmd: python -m chessworth.stage register
    deps: [data/checked/code/register, models]
    outs: [data/registered.json: {cache: false}]

  report:
    cmd: python -m chessworth.stage report
    deps: [data/checked/code/report, params.yaml, data/results, data/labels, data/splits]
    outs: [reports/index.html, data/multiway/graph.html, data/sections]

plots:
  - Play against fit:
      template: scatter
      x: disturbed_mse
      y: {reports/arena/ranking.csv: elo}
      x_label: test MSE
      y_label: Elo against PeSTO
  - Endgame arms:
      template: bar_horizontal
      x: mse
      y: {reports/endgames/arms.csv: arm}
      x_label: test MSE
  - Endgame learning curve:
      x: train_positions
      y: {reports/endgames/learning_curve.csv: [single, degree]}
      y_label: test MSE
  - Square values, the paper's net:
      x: epoch
      y: {reports/squares/curves-paper.csv: [train_mse, val_mse]}
      y_label: MSE
  - Square values, the adjusted model:
      x: epoch
      y: {reports/squares/curves-adjusted.csv: [train_mse, val_mse]}
      y_label: MSE
  - reports/squares/knight-paper.svg
  - reports/squares/knight-adjusted.svg
