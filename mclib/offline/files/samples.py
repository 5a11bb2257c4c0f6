"""The logs and policies that ship with the package."""

from pathlib import Path

import numpy as np

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError

SAMPLES = ("shop-log.csv", "shop-policy.csv", "shop-current.csv", "shop-pallets.csv", "shop-export.csv")
DATA = Path(__file__).parents[2] / "data"


def sample(name: str) -> Path:
    """Where one of the samples that ship with the package is, such as "shop-log.csv" or "shop-policy.csv"."""
    if name not in SAMPLES:
        raise InputError(f"There is no sample named {name!r}. The samples are {', '.join(SAMPLES)}.")
    return DATA / "shop" / name


def open_bandit(name: str) -> Episodes:
    """Real recommendations from the Open Bandit Dataset: "bts_all", "bts_women", "random_all" or "random_women".

    Each episode is one impression: the state is its position on the page, the action the item shown, and the
    reward 1 for a click. The credit and the licence are beside the data, in mclib/data/open-bandit.
    """
    path = DATA / "open-bandit" / f"{name}.csv"
    if not path.is_file():
        raise InputError(
            f"The logs are 'bts_all', 'bts_women', 'random_all' and 'random_women', not {name!r}."
        )
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    log = Episodes.from_steps(
        [(int(position), int(item), click)] for position, item, click, _ in rows.tolist()
    )
    return log.with_columns(episode=np.arange(len(rows)), propensity=rows[:, 3])
