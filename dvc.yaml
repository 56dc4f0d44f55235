# A stage, its section of params.yaml and its module in src/chessworth/pipeline/stages share a name.
# Each list of deps ends with the code that the stage imports, which
# `PYTHONPATH=src python -m chessworth.pipeline.deps` (or `make deps`) keeps up to date.
stages:
  check:
    cmd: python src/stage.py check
    deps:
      - params.yaml
      - src/chessworth/board/attacks.py
      - src/chessworth/board/bits.py
      - src/chessworth/board/movegen.py
      - src/chessworth/board/position.py
      - src/chessworth/board/rules.py
      - src/chessworth/board/symmetry.py
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/kernels.py
      - src/chessworth/compute/settings.py
      - src/chessworth/evaluators/settings.py
      - src/chessworth/games/settings.py
      - src/chessworth/games/split.py
      - src/chessworth/learning/settings.py
      - src/chessworth/pipeline/mlflow_store.py
      - src/chessworth/pipeline/params.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/schema.py
      - src/chessworth/pipeline/stages/check.py
      - src/chessworth/pipeline/sweeps/settings.py
      - src/chessworth/studies/endgames/routers.py
      - src/chessworth/studies/endgames/settings.py
      - src/chessworth/studies/fairy/settings.py
      - src/chessworth/studies/influence/settings.py
      - src/chessworth/studies/multiway/settings.py
      - src/chessworth/studies/shapley/settings.py
      - src/chessworth/studies/squares/settings.py
    outs:
      - data/checked

  ingest:
    foreach: ${ingest}
    do:
      cmd: python src/stage.py ingest ${key}
      deps:
        - data/checked
        - ${item.games}
        - src/chessworth/board/attacks.py
        - src/chessworth/board/bits.py
        - src/chessworth/board/movegen.py
        - src/chessworth/board/notation.py
        - src/chessworth/board/position.py
        - src/chessworth/compute/atomic.py
        - src/chessworth/compute/errors.py
        - src/chessworth/compute/executors.py
        - src/chessworth/compute/frames.py
        - src/chessworth/compute/kernels.py
        - src/chessworth/compute/progress.py
        - src/chessworth/compute/settings.py
        - src/chessworth/games/archives.py
        - src/chessworth/games/drafts.py
        - src/chessworth/games/fast.py
        - src/chessworth/games/filters.py
        - src/chessworth/games/ingest.py
        - src/chessworth/games/limits.py
        - src/chessworth/games/passages.py
        - src/chessworth/games/players.py
        - src/chessworth/games/reader.py
        - src/chessworth/games/replay.py
        - src/chessworth/games/settings.py
        - src/chessworth/games/sources.py
        - src/chessworth/games/spelling.py
        - src/chessworth/games/strict.py
        - src/chessworth/games/text.py
        - src/chessworth/pipeline/params.py
        - src/chessworth/pipeline/project.py
        - src/chessworth/pipeline/stages/ingest.py
      params:
        - ingest.${key}
      outs:
        - data/games/${key}

  label_squares:
    foreach: [squares, player]
    do:
      cmd: python src/stage.py label_squares ${item}
      deps:
        - data/games/${item}/positions.parquet
        - ${engine.path}
        - src/chessworth/board/attacks.py
        - src/chessworth/board/bits.py
        - src/chessworth/board/movegen.py
        - src/chessworth/board/notation.py
        - src/chessworth/board/position.py
        - src/chessworth/board/rules.py
        - src/chessworth/compute/atomic.py
        - src/chessworth/compute/errors.py
        - src/chessworth/compute/executors.py
        - src/chessworth/compute/frames.py
        - src/chessworth/compute/kernels.py
        - src/chessworth/compute/progress.py
        - src/chessworth/compute/settings.py
        - src/chessworth/evaluators/engine.py
        - src/chessworth/evaluators/labelling.py
        - src/chessworth/evaluators/locate.py
        - src/chessworth/evaluators/protocol.py
        - src/chessworth/evaluators/settings.py
        - src/chessworth/evaluators/store.py
        - src/chessworth/evaluators/uci.py
        - src/chessworth/pipeline/engine.py
        - src/chessworth/pipeline/params.py
        - src/chessworth/pipeline/project.py
        - src/chessworth/pipeline/stages/label_squares.py
      params:
        - label_squares.${item}
      outs:
        - data/labels/${item}.parquet

  label_endgames:
    cmd: python src/stage.py label_endgames
    deps:
      - data/games/endgames/positions.parquet
      - ${label_endgames.tables}
      - ${engine.path}
      - src/chessworth/board/attacks.py
      - src/chessworth/board/bits.py
      - src/chessworth/board/movegen.py
      - src/chessworth/board/notation.py
      - src/chessworth/board/position.py
      - src/chessworth/board/rules.py
      - src/chessworth/board/symmetry.py
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/executors.py
      - src/chessworth/compute/frames.py
      - src/chessworth/compute/kernels.py
      - src/chessworth/compute/progress.py
      - src/chessworth/compute/settings.py
      - src/chessworth/evaluators/endgame_labels.py
      - src/chessworth/evaluators/engine.py
      - src/chessworth/evaluators/exact.py
      - src/chessworth/evaluators/locate.py
      - src/chessworth/evaluators/protocol.py
      - src/chessworth/evaluators/settings.py
      - src/chessworth/evaluators/sheets.py
      - src/chessworth/evaluators/store.py
      - src/chessworth/evaluators/syzygy.py
      - src/chessworth/evaluators/table.py
      - src/chessworth/evaluators/uci.py
      - src/chessworth/games/archives.py
      - src/chessworth/games/text.py
      - src/chessworth/pipeline/engine.py
      - src/chessworth/pipeline/params.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/stages/label_endgames.py
    params: [label_endgames]
    outs:
      - data/labels/endgames.parquet
      - reports/counts/label_endgames.json: {cache: false}

  split:
    foreach: [squares, endgames]
    do:
      cmd: python src/stage.py split ${item}
      deps:
        - data/labels/${item}.parquet
        - src/chessworth/board/attacks.py
        - src/chessworth/board/bits.py
        - src/chessworth/board/position.py
        - src/chessworth/board/symmetry.py
        - src/chessworth/compute/atomic.py
        - src/chessworth/compute/errors.py
        - src/chessworth/compute/frames.py
        - src/chessworth/compute/kernels.py
        - src/chessworth/compute/progress.py
        - src/chessworth/compute/settings.py
        - src/chessworth/games/split.py
        - src/chessworth/pipeline/params.py
        - src/chessworth/pipeline/project.py
        - src/chessworth/pipeline/stages/split.py
      params: [split]
      outs:
        - data/splits/${item}.parquet
        - reports/counts/split_${item}.json: {cache: false}

  squares:
    cmd: python src/stage.py squares
    deps:
      - data/splits/squares.parquet
      - data/labels/player.parquet
      - data/games/player/games.parquet
      - src/chessworth/board/attacks.py
      - src/chessworth/board/bits.py
      - src/chessworth/board/movegen.py
      - src/chessworth/board/position.py
      - src/chessworth/board/rules.py
      - src/chessworth/board/symmetry.py
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/frames.py
      - src/chessworth/compute/kernels.py
      - src/chessworth/compute/progress.py
      - src/chessworth/compute/settings.py
      - src/chessworth/figures/assets/charts.js
      - src/chessworth/figures/assets/page.css
      - src/chessworth/figures/assets/squares.css
      - src/chessworth/figures/assets/squares.js
      - src/chessworth/figures/boards.py
      - src/chessworth/figures/page.py
      - src/chessworth/figures/squares.py
      - src/chessworth/figures/squares_explorer.py
      - src/chessworth/figures/squares_maps.py
      - src/chessworth/games/players.py
      - src/chessworth/games/split.py
      - src/chessworth/learning/adam.py
      - src/chessworth/learning/inference.py
      - src/chessworth/learning/intervals.py
      - src/chessworth/learning/saved.py
      - src/chessworth/learning/settings.py
      - src/chessworth/learning/training.py
      - src/chessworth/pipeline/mlflow_store.py
      - src/chessworth/pipeline/params.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/provenance.py
      - src/chessworth/pipeline/stages/squares.py
      - src/chessworth/pipeline/tracking.py
      - src/chessworth/studies/squares/adjusted.py
      - src/chessworth/studies/squares/compare.py
      - src/chessworth/studies/squares/estimate.py
      - src/chessworth/studies/squares/maxims.py
      - src/chessworth/studies/squares/nets.py
      - src/chessworth/studies/squares/paper.py
      - src/chessworth/studies/squares/player.py
      - src/chessworth/studies/squares/quiet.py
      - src/chessworth/studies/squares/sample.py
      - src/chessworth/studies/squares/scores.py
      - src/chessworth/studies/squares/settings.py
      - src/chessworth/studies/squares/study.py
      - src/chessworth/studies/squares/survey.py
      - src/chessworth/studies/squares/training.py
    params: [squares, hardware]
    outs:
      - models/squares/paper
      - models/squares/adjusted
      - data/sections/squares.json
      - data/tables/squares.parquet
      - reports/squares: {cache: false}
    metrics:
      - reports/metrics/squares.json: {cache: false}

  classify:
    cmd: python src/stage.py classify
    deps:
      - data/splits/endgames.parquet
      - src/chessworth/board/attacks.py
      - src/chessworth/board/bits.py
      - src/chessworth/board/movegen.py
      - src/chessworth/board/position.py
      - src/chessworth/board/rules.py
      - src/chessworth/board/symmetry.py
      - src/chessworth/board/walks.py
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/executors.py
      - src/chessworth/compute/frames.py
      - src/chessworth/compute/kernels.py
      - src/chessworth/compute/progress.py
      - src/chessworth/compute/settings.py
      - src/chessworth/learning/settings.py
      - src/chessworth/pipeline/params.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/stages/classify.py
      - src/chessworth/studies/endgames/classes.py
      - src/chessworth/studies/endgames/routers.py
      - src/chessworth/studies/endgames/settings.py
    params: [classify]
    outs:
      - data/classified/endgames.parquet

  train_endgames:
    foreach: ${train_endgames.arms}
    do:
      cmd: python src/stage.py train_endgames ${key}
      deps:
        - data/classified/endgames.parquet
        - src/chessworth/board/attacks.py
        - src/chessworth/board/bits.py
        - src/chessworth/board/movegen.py
        - src/chessworth/board/position.py
        - src/chessworth/board/rules.py
        - src/chessworth/board/symmetry.py
        - src/chessworth/compute/atomic.py
        - src/chessworth/compute/errors.py
        - src/chessworth/compute/executors.py
        - src/chessworth/compute/frames.py
        - src/chessworth/compute/kernels.py
        - src/chessworth/compute/progress.py
        - src/chessworth/compute/settings.py
        - src/chessworth/learning
        - src/chessworth/pipeline/mlflow_store.py
        - src/chessworth/pipeline/params.py
        - src/chessworth/pipeline/project.py
        - src/chessworth/pipeline/provenance.py
        - src/chessworth/pipeline/stages/train_endgames.py
        - src/chessworth/pipeline/tracking.py
        - src/chessworth/studies/endgames/arms.py
        - src/chessworth/studies/endgames/comparison.py
        - src/chessworth/studies/endgames/ensemble.py
        - src/chessworth/studies/endgames/features.py
        - src/chessworth/studies/endgames/nets.py
        - src/chessworth/studies/endgames/routers.py
        - src/chessworth/studies/endgames/routing.py
        - src/chessworth/studies/endgames/settings.py
      params:
        - train_endgames.shared
        - train_endgames.arms.${key}
        - classify
        - hardware
      outs:
        - models/endgames/${key}
        - models/endgames/${key}_small
        - data/predictions/endgames/${key}.parquet

  endgames:
    cmd: python src/stage.py endgames
    deps:
      - data/classified/endgames.parquet
      - data/predictions/endgames
      - src/chessworth/board
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/executors.py
      - src/chessworth/compute/frames.py
      - src/chessworth/compute/kernels.py
      - src/chessworth/compute/progress.py
      - src/chessworth/compute/settings.py
      - src/chessworth/figures/assets/charts.js
      - src/chessworth/figures/assets/page.css
      - src/chessworth/figures/charts.py
      - src/chessworth/figures/endgames.py
      - src/chessworth/figures/endgames_findings.py
      - src/chessworth/figures/endgames_picture.py
      - src/chessworth/figures/page.py
      - src/chessworth/learning/intervals.py
      - src/chessworth/learning/settings.py
      - src/chessworth/pipeline/mlflow_store.py
      - src/chessworth/pipeline/params.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/provenance.py
      - src/chessworth/pipeline/stages/endgames.py
      - src/chessworth/pipeline/tracking.py
      - src/chessworth/studies/endgames/classes.py
      - src/chessworth/studies/endgames/comparison.py
      - src/chessworth/studies/endgames/distributions.py
      - src/chessworth/studies/endgames/random_play.py
      - src/chessworth/studies/endgames/routers.py
      - src/chessworth/studies/endgames/settings.py
    params: [endgames, classify, train_endgames.arms]
    outs:
      - data/sections/endgames.json
      - reports/endgames: {cache: false}
    metrics:
      - reports/metrics/endgames.json: {cache: false}

  sweep:
    cmd: python src/stage.py sweep
    deps:
      - data/classified/endgames.parquet
      - src/chessworth/board/attacks.py
      - src/chessworth/board/bits.py
      - src/chessworth/board/movegen.py
      - src/chessworth/board/position.py
      - src/chessworth/board/rules.py
      - src/chessworth/board/symmetry.py
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/executors.py
      - src/chessworth/compute/frames.py
      - src/chessworth/compute/kernels.py
      - src/chessworth/compute/progress.py
      - src/chessworth/compute/settings.py
      - src/chessworth/figures/assets/charts.js
      - src/chessworth/figures/assets/page.css
      - src/chessworth/figures/charts.py
      - src/chessworth/figures/page.py
      - src/chessworth/figures/sweeps.py
      - src/chessworth/learning/adam.py
      - src/chessworth/learning/inference.py
      - src/chessworth/learning/lookup.py
      - src/chessworth/learning/saved.py
      - src/chessworth/learning/settings.py
      - src/chessworth/learning/training.py
      - src/chessworth/learning/workers.py
      - src/chessworth/pipeline/mlflow_store.py
      - src/chessworth/pipeline/params.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/provenance.py
      - src/chessworth/pipeline/stages/sweep.py
      - src/chessworth/pipeline/sweeps
      - src/chessworth/pipeline/tracking.py
      - src/chessworth/studies/endgames/arms.py
      - src/chessworth/studies/endgames/ensemble.py
      - src/chessworth/studies/endgames/features.py
      - src/chessworth/studies/endgames/nets.py
      - src/chessworth/studies/endgames/objective.py
      - src/chessworth/studies/endgames/routers.py
      - src/chessworth/studies/endgames/routing.py
      - src/chessworth/studies/endgames/settings.py
      - src/chessworth/studies/squares/settings.py
    params:
      - sweep.arm
      - sweep.trials
      - sweep.endgames
      - train_endgames.shared
      - train_endgames.arms.${sweep.arm}
      - hardware
    outs:
      - data/sections/sweep.json
    metrics:
      - reports/metrics/sweep.json: {cache: false}

  multiway:
    cmd: python src/stage.py multiway
    deps:
      - data/checked
      - src/chessworth/board/attacks.py
      - src/chessworth/board/bits.py
      - src/chessworth/board/movegen.py
      - src/chessworth/board/notation.py
      - src/chessworth/board/position.py
      - src/chessworth/board/rules.py
      - src/chessworth/board/symmetry.py
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/kernels.py
      - src/chessworth/compute/progress.py
      - src/chessworth/compute/settings.py
      - src/chessworth/evaluators/protocol.py
      - src/chessworth/figures/assets/charts.js
      - src/chessworth/figures/assets/multiway.css
      - src/chessworth/figures/assets/multiway.js
      - src/chessworth/figures/assets/page.css
      - src/chessworth/figures/boards.py
      - src/chessworth/figures/multiway.py
      - src/chessworth/figures/multiway_colours.py
      - src/chessworth/figures/multiway_graphml.py
      - src/chessworth/figures/multiway_text.py
      - src/chessworth/figures/page.py
      - src/chessworth/pipeline/mlflow_store.py
      - src/chessworth/pipeline/params.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/provenance.py
      - src/chessworth/pipeline/stages/multiway.py
      - src/chessworth/pipeline/tracking.py
      - src/chessworth/studies/multiway
    params: [multiway]
    outs:
      - data/multiway
      - data/sections/multiway.json
      - reports/multiway: {cache: false}
    metrics:
      - reports/metrics/multiway.json: {cache: false}

  shapley:
    cmd: python src/stage.py shapley
    deps:
      - data/checked
      - ${engine.path}
      - src/chessworth/board/attacks.py
      - src/chessworth/board/bits.py
      - src/chessworth/board/movegen.py
      - src/chessworth/board/notation.py
      - src/chessworth/board/position.py
      - src/chessworth/board/rules.py
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/executors.py
      - src/chessworth/compute/frames.py
      - src/chessworth/compute/kernels.py
      - src/chessworth/compute/progress.py
      - src/chessworth/compute/settings.py
      - src/chessworth/evaluators/engine.py
      - src/chessworth/evaluators/locate.py
      - src/chessworth/evaluators/protocol.py
      - src/chessworth/evaluators/settings.py
      - src/chessworth/evaluators/store.py
      - src/chessworth/evaluators/uci.py
      - src/chessworth/figures/assets/charts.js
      - src/chessworth/figures/assets/page.css
      - src/chessworth/figures/boards.py
      - src/chessworth/figures/charts.py
      - src/chessworth/figures/page.py
      - src/chessworth/figures/shapley.py
      - src/chessworth/figures/shapley_section.py
      - src/chessworth/figures/shapley_text.py
      - src/chessworth/pipeline/engine.py
      - src/chessworth/pipeline/mlflow_store.py
      - src/chessworth/pipeline/params.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/provenance.py
      - src/chessworth/pipeline/stages/shapley.py
      - src/chessworth/pipeline/tracking.py
      - src/chessworth/studies/shapley
    params: [shapley]
    outs:
      - data/sections/shapley.json
      - reports/shapley: {cache: false}
    metrics:
      - reports/metrics/shapley.json: {cache: false}

  influence:
    cmd: python src/stage.py influence
    deps:
      - data/splits/squares.parquet
      - models/squares/adjusted
      - src/chessworth/board/attacks.py
      - src/chessworth/board/bits.py
      - src/chessworth/board/movegen.py
      - src/chessworth/board/notation.py
      - src/chessworth/board/position.py
      - src/chessworth/board/rules.py
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/executors.py
      - src/chessworth/compute/frames.py
      - src/chessworth/compute/kernels.py
      - src/chessworth/compute/progress.py
      - src/chessworth/compute/settings.py
      - src/chessworth/evaluators/protocol.py
      - src/chessworth/figures/assets/charts.js
      - src/chessworth/figures/assets/page.css
      - src/chessworth/figures/boards.py
      - src/chessworth/figures/charts.py
      - src/chessworth/figures/influence.py
      - src/chessworth/figures/influence_section.py
      - src/chessworth/figures/page.py
      - src/chessworth/learning/intervals.py
      - src/chessworth/learning/saved.py
      - src/chessworth/pipeline/mlflow_store.py
      - src/chessworth/pipeline/params.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/provenance.py
      - src/chessworth/pipeline/stages/influence.py
      - src/chessworth/pipeline/tracking.py
      - src/chessworth/studies/influence/activity.py
      - src/chessworth/studies/influence/contacts.py
      - src/chessworth/studies/influence/diagrams.py
      - src/chessworth/studies/influence/features.py
      - src/chessworth/studies/influence/gains.py
      - src/chessworth/studies/influence/settings.py
      - src/chessworth/studies/influence/usual.py
      - src/chessworth/studies/models.py
      - src/chessworth/studies/squares/evaluator.py
      - src/chessworth/studies/squares/quiet.py
      - src/chessworth/studies/squares/sample.py
    params: [influence]
    outs:
      - models/influence
      - data/sections/influence.json
      - data/tables/influence-usual.parquet
      - reports/influence: {cache: false}
    metrics:
      - reports/metrics/influence.json: {cache: false}

  fairy:
    cmd: python src/stage.py fairy
    deps:
      - data/splits/squares.parquet
      - src/chessworth/board/attacks.py
      - src/chessworth/board/bits.py
      - src/chessworth/board/movegen.py
      - src/chessworth/board/notation.py
      - src/chessworth/board/position.py
      - src/chessworth/board/rules.py
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/frames.py
      - src/chessworth/compute/kernels.py
      - src/chessworth/compute/progress.py
      - src/chessworth/compute/settings.py
      - src/chessworth/figures/assets/charts.js
      - src/chessworth/figures/assets/page.css
      - src/chessworth/figures/boards.py
      - src/chessworth/figures/charts.py
      - src/chessworth/figures/fairy.py
      - src/chessworth/figures/fairy_section.py
      - src/chessworth/figures/page.py
      - src/chessworth/pipeline/mlflow_store.py
      - src/chessworth/pipeline/params.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/provenance.py
      - src/chessworth/pipeline/stages/fairy.py
      - src/chessworth/pipeline/tracking.py
      - src/chessworth/studies/fairy
      - src/chessworth/studies/squares/quiet.py
      - src/chessworth/studies/squares/sample.py
    params: [fairy]
    outs:
      - data/sections/fairy.json
      - data/tables/fairy-positions.parquet
      - data/tables/fairy-calibration.parquet
      - reports/fairy: {cache: false}
    metrics:
      - reports/metrics/fairy.json: {cache: false}

  report:
    cmd: python src/stage.py report
    deps:
      - params.yaml
      - data/sections
      - data/labels
      - data/splits
      - src/chessworth/compute/atomic.py
      - src/chessworth/compute/errors.py
      - src/chessworth/compute/frames.py
      - src/chessworth/compute/progress.py
      - src/chessworth/figures/assets/charts.js
      - src/chessworth/figures/assets/page.css
      - src/chessworth/figures/page.py
      - src/chessworth/figures/report.py
      - src/chessworth/pipeline/project.py
      - src/chessworth/pipeline/provenance.py
      - src/chessworth/pipeline/sections.py
      - src/chessworth/pipeline/stages/report.py
    outs:
      - reports/index.html

plots:
  - Endgame arms:
      template: bar_horizontal
      x: mse
      y: {reports/endgames/arms.csv: arm}
      x_label: test MSE
  - Endgame learning curve:
      x: train_positions
      y: {reports/endgames/learning_curve.csv: [single, degree, best]}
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
