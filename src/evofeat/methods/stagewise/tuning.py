"""The search's constants."""

from types import SimpleNamespace

T = SimpleNamespace(
    reach=3.0,
    ridge=1.0,
    ridge_power=0.0,
    node_price=0.25,
    term_price=0.0,
    dof_price=0.5,
    entry_fee=0.0,
    thrift=0.5,
    quantiles=(0.25, 0.5, 0.75),
    leaf_kinds=("min", "max"),
    derived_share=0.3,
    n_best=6,
    constants=(1.0,),
    misses=2,
    project=False,
    loo=False,
    tries=2,
    odds_power=0.0,
    base_ridge=1.0,
    search_price=1.0,
)
