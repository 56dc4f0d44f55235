"""python -m benchmarks [NAME...]: each in a fresh process, into docs/results/benchmarks.json."""

import dataclasses
import json
import multiprocessing
import pkgutil
import sys
from concurrent.futures import ProcessPoolExecutor

import benchmarks
from benchmarks.measure import ROOT, run_module
from chessworth.compute.atomic import write_json

RESULTS = ROOT / "docs" / "results" / "benchmarks.json"


def main(names: list[str]) -> None:
    modules = (found.name for found in pkgutil.iter_modules(benchmarks.__path__))
    known = [name for name in modules if name not in ("__main__", "endings", "measure")]
    if unknown := set(names) - set(known):
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(known)}.")
    saved = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for name in names or known:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results = process.submit(run_module, name).result()
        for key, result in results.items():
            fields = {k: v for k, v in dataclasses.asdict(result).items() if v not in (None, {})}
            saved[key] = {"ratio": result.ratio, **fields, "met": result.met}
            print(
                f"{key}: {result.ours:,.4g} against {result.baseline:,.4g} {result.unit}, "
                f"ratio {result.ratio:.3g}{'' if result.met else ' (target missed)'}"
            )
        write_json(RESULTS, dict(sorted(saved.items())))


if __name__ == "__main__":
    main(sys.argv[1:])
