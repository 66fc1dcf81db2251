"""Time `ogive.simulate` beside a plain loop over the definition, and beside PyPI's mirt."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import ogive
from benchmarks.running import HERE, best_of, call, show
from ogive.irt.bank import Bank, BankItem

COLUMNS = ("Workload", "Program", "Seconds", "Ratio", "Target", "Recovery or RMSE", "Met")
WORKLOADS = ("cat5", "cat8", "cat15", "cat-rasch", "cat-3pl")
ITEMS, LENGTH, EXAMINEES, MOST_MB = 350, 10, 1000, 1024


def dina_bank(skills, seed):
    rng = np.random.default_rng(seed)
    needs = rng.random((ITEMS, skills)) < 2.5 / skills
    needs[np.arange(ITEMS), rng.integers(skills, size=ITEMS)] |= ~needs.any(axis=1)
    guess, slip = rng.uniform(0.05, 0.2, ITEMS), rng.uniform(0.1, 0.3, ITEMS)
    profiles = np.arange(2**skills)[:, None] >> np.arange(skills)[::-1] & 1
    chances = np.where(needs @ (1 - profiles).T == 0, 1 - slip[:, None], guess[:, None])
    table = pd.DataFrame(needs.astype(int)).add_prefix("s")
    return table.assign(item=[f"i{j}" for j in range(ITEMS)], guess=guess, slip=slip), chances


def plain_loop(chances, seed):
    """Equation 10 of Wang (2013) for all items at once, one examinee at a time."""
    rng, right, both = np.random.default_rng(seed), 0, np.array([1 - chances, chances])
    for truth in rng.integers(chances.shape[1], size=EXAMINEES):
        posterior, given = np.full(chances.shape[1], 1 / chances.shape[1]), []
        for _ in range(LENGTH):
            joint = both * posterior
            predicted = joint.sum(axis=2)
            after = joint / predicted[:, :, None]
            index = (predicted * (after * np.log(after / posterior)).sum(axis=2)).sum(axis=0)
            index[given] = -1
            given.append(index.argmax())
            posterior = after[int(rng.random() < chances[given[-1], truth]), given[-1]]
        right += posterior.argmax() == truth
    return right / EXAMINEES


def ours(table, **options):
    """Each run has a newly loaded bank, so nothing is left over from the one before."""
    banks = [ogive.load_bank(table) for _ in range(5)]
    seconds, result = best_of(lambda: ogive.simulate(banks.pop(), **options), len(banks))
    return seconds, result.summary.get("pattern_recovery") or result.summary["rmse"]


def judged(name, program, seconds, peer, target, accuracy=None, also=True):
    met = also and (peer is None or peer / seconds >= target)
    cells = (f"{peer / seconds:.1f}" if peer else "", target, f"{accuracy:.3f}" if accuracy else "")
    show(name, f"Ogive, {program}", f"{seconds:.3g}", *cells, "yes" if met else "NO")
    return met


def skills(name, options, folder):
    table, chances = dina_bank(int(name[3:]), options.seed)
    loop, recovery = best_of(lambda: plain_loop(chances, options.seed), 1)
    show(name, "A NumPy loop over equation 10", f"{loop:.3g}", "", "", f"{recovery:.3f}", "")
    met = True
    for label, target, more in (
        ("MI", 100, {}),
        ("exposure at most .2", 20, {"max_exposure": 0.2}),
    ):
        seconds, recovery = ours(table, seed=options.seed, **more)
        met &= judged(name, label, seconds, loop, target, recovery)
    if name == "cat8":
        table.to_csv(folder / "bank.csv", index=False)
        command = [sys.executable, "-m", "benchmarks.adaptive", folder / "bank.csv"]
        seconds, recovery, mb = json.loads(subprocess.check_output(command))
        label = f"1,000,000 examinees with every table ({mb:.0f} MB)"
        met &= judged(name, label, seconds, loop, 5, recovery, mb < MOST_MB)
        seconds = call(
            sys.executable, "-m", "ogive", "simulate", folder / "bank.csv", "--out", folder / "out"
        )
        show(name, "Ogive, whole command", f"{seconds:.3g}", *[""] * 4)
    return met


def one_selection(name, options, _):
    table, chances = dina_bank(15, options.seed)
    engine = ogive.adaptive_test(table, cover_skills=False).engine
    paths = engine.start(np.zeros(1, np.uint64))
    for item in range(4):
        paths = paths.extended(engine.states, slice(None), np.array([item]), np.array([item % 2]))

    def entropy(p):
        return -p * np.log(p) - (1 - p) * np.log(1 - p)

    within, posterior = entropy(chances), paths.posterior[0]
    dense, index = best_of(lambda: entropy(chances @ posterior) - within @ posterior, number=20)
    show(name, "Dense products for one selection", f"{dense:.3g}", *[""] * 4)
    seconds, step = best_of(lambda: engine.step(paths), number=20)
    return judged(
        name, "one selection", seconds, dense, 10, also=step.items[0] == 4 + index[4:].argmax()
    )


def scale(name, options, folder):
    rng, peer, error = np.random.default_rng(options.seed), None, np.inf
    steps, measures = rng.normal(size=ITEMS), rng.normal(size=20_000)
    items = [BankItem(f"i{j}", (0, 1), (step,), (0, 1)) for j, step in enumerate(steps.tolist())]
    parameters = {"difficulty": steps}
    if name == "cat-3pl":
        slopes, guesses = rng.lognormal(0.2, 0.3, ITEMS), rng.uniform(0.1, 0.3, ITEMS)
        parameters |= {"discrimination": slopes, "guessing": guesses}
        items = [
            replace(item, model="3pl", shapes=(slope, guess))
            for item, slope, guess in zip(items, slopes.tolist(), guesses.tolist(), strict=True)
        ]
    ogive.save_bank(Bank(tuple(items)), bank := folder / "bank.json")
    if options.mirt:
        np.savez(folder / "bank.npz", measures=measures, **parameters)
        command = [options.mirt, HERE / "mirt_cat.py", folder / "bank.npz"]
        peer, error = json.loads(subprocess.check_output(command))
        show(name, "mirt, run_batch_simulation", f"{peer:.3g}", "", "", f"{error:.3f}", "")
    met = True
    for rule in ("mi", "fisher"):
        seconds, rmse = ours(bank, rule=rule, length=20, examinees=measures, seed=options.seed)
        # The two draw different responses; .01 is three standard errors of the difference.
        met &= judged(name, rule, seconds, peer, 3, rmse, rmse < error + 0.01)
    return met


def run_workload(name, options, folder):
    special = {"cat15": one_selection, "cat-rasch": scale, "cat-3pl": scale}
    return special.get(name, skills)(name, options, folder)


if __name__ == "__main__":  # in a process of its own, for the peak memory

    def million():
        result = ogive.simulate(sys.argv[1], examinees=1_000_000, seed=1)
        result.tables()
        return result.summary["pattern_recovery"]

    figures = best_of(million, 3)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(json.dumps([*figures, int(peak[1]) / 1024]))
