"""Time and memory to read and check a grammar and to map genomes, as the grammar grows tenfold.

A row compares alternatives a second (or a megabyte) with those of the small grammar. Growth is
linear at 1, and would be quadratic at 0.1.
"""

import json
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from geese_swarm import api

SMALL, LARGE, TARGET = 1000, 10_000, 0.5


def write_grammar(path, rules):
    """Rules of three alternatives, each of which leads on to two more."""
    lines = [
        f"<r{n}> ::= move | left | prog2(<r{(2 * n + 1) % rules}>, <r{(2 * n + 2) % rules}>)"
        for n in range(rules)
    ]
    path.write_text("\n".join(lines))
    return api.load_config("santa_fe", {"task.grammar": str(path)})


def use(config):
    config.make_task().grammar.map(api.Genomes.of(np.arange(10_000).reshape(100, 100)))


def seconds(config):
    started = time.process_time()
    use(config)
    return time.process_time() - started


def megabytes(config):
    tracemalloc.start()
    use(config)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    with tempfile.TemporaryDirectory() as folder:
        configs = {n: write_grammar(Path(folder, f"{n}.bnf"), n) for n in (SMALL, LARGE)}
        use(configs[SMALL])  # compiles
        for work, cost, unit in ("time", seconds, "s"), ("memory", megabytes, "MB"):
            small, large = (3 * rules / cost(config) for rules, config in configs.items())
            figures = {"ours": round(large), "peer": round(small), "peer_name": f"{SMALL:,} rules"}
            ratio = {"unit": f"alternatives/{unit}", "ratio": round(large / small, 2)}
            name = f"Growth: {work} for a grammar of {LARGE:,} rules"
            print(json.dumps({"work": name, **figures, **ratio, "target": TARGET}))


if __name__ == "__main__":
    main()
