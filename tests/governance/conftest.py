import shutil
from types import SimpleNamespace

import numpy as np
import pytest

import mclib as mc
from mclib.governance import Requirements, gate


@pytest.fixture(scope="session")
def retail():
    """The chain of chapter 6, with a log to choose on, a log to judge on, and three candidates."""
    chain, history = mc.envs.calamari_chain()
    town = chain.shops["town"]
    small = town.but(orders=(0, 5, 10))
    return SimpleNamespace(
        chain=chain,
        history=history,
        past=chain.log(history, 60, rng=1),
        held_out=chain.log(history, 600, rng=2),
        even=chain.policy(town=small.reorder(5, 20), remote=small.reorder(5, 20)),
        lean=chain.policy(town=small.reorder(5, 20), remote=small.reorder(0, 20)),
        pallets=chain.policy(town=small.reorder(5, 20), remote=town.reorder(5, 20)),
    )


@pytest.fixture(scope="session")
def offers():
    """One step. Offer "new" pays 1 more than "old" in the large group, and `small_gain` more in the small one."""

    def log(episodes=2_000, small_gain=1.0, rng=0, groups=True):
        parts = []
        for seed, (group, share, gain) in enumerate([("large", 0.9, 1.0), ("small", 0.1, small_gain)]):
            pays = {"old": 0, "new": gain}
            table = {
                name: [(0.125, None, mean + k / 2 - 1.75) for k in range(8)] for name, mean in pays.items()
            }
            env = mc.MDP.from_outcomes({"visit": table}, "visit")
            part = mc.simulate(env, mc.Policy.uniform(env), round(share * episodes), rng=2 * rng + seed)
            part = part.with_columns(propensity=0.5, complaint=part.reward < -1)
            parts.append(part.with_columns(group=group) if groups else part)
        return mc.Episodes.concatenate(parts)[np.random.default_rng(rng).permutation(episodes)]

    new, old = (mc.Policy.from_table({"visit": name}) for name in ("new", "old"))

    def decide(held_out, tried=1, **terms):
        return gate(held_out, new, old, Requirements(**terms), chosen_on=None, candidates_tried=tried)

    return SimpleNamespace(log=log, new=new, old=old, decide=decide)


@pytest.fixture(scope="session")
def saved_offers(offers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("offers")
    mc.offline.write_log(offers.log(), folder / "log.csv")
    mc.offline.write_log(offers.log(small_gain=-1, rng=1), folder / "other.csv")
    mc.offline.write_policy(offers.new, folder / "new.csv")
    mc.offline.write_policy(offers.old, folder / "old.csv")
    return folder


@pytest.fixture
def files(saved_offers, tmp_path, monkeypatch):
    """Work in a folder that holds two logs of offers and the two policies."""
    monkeypatch.chdir(shutil.copytree(saved_offers, tmp_path / "work"))
