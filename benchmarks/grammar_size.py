"""Time and memory to read and check a grammar and to map genomes, as the grammar grows tenfold.

A row compares alternatives a second (or a megabyte) with those of the small grammar. Growth is
linear at 1, and would be quadratic at 0.1.
"""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from measuring import compare

from geese_swarm import api

SMALL, LARGE, TARGET = 1000, 10_000, 0.5


def write_grammar(path, rules):
    """Half of the rules make a bush, and half one long chain."""
    half, rule = rules // 2, "in tonest do 1.0 randwalk;"
    bush = [f"<b{n}> ::= {rule} | <b{2 * n % half}> | <b{(2 * n + 1) % half}>" for n in range(half)]
    chain = [f"<c{n}> ::= {rule} | {rule} | {rule}<c{(n + 1) % half}>" for n in range(half)]
    path.write_text("\n".join(["<start> ::= <b0> | <c0>", *bush, *chain]))
    return api.load_config("foraging", {"task.grammar": str(path)})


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
            name = f"Growth: {work} for a grammar of {LARGE:,} rules"
            compare(name, large, f"alternatives/{unit}", small, f"{SMALL:,} rules", TARGET)


if __name__ == "__main__":
    main()
