"""The search's constants, each with its reason.

Prices are in log-likelihood. They were set on the tuning tables of ``benchmarks.trust``.
"""

# What an effect must earn.
LEAST_COLUMN_PRICE = -0.5
"""Where most columns matter, a doubtful one is kept, which is steadier and costs nothing."""
PAIR_PRICE = 0.7
"""Times the log of the number of pairs of effects. A column that has none pays in full."""
QUANTITY_PRICE = 2.0
"""Times the log of the number of columns, for each one past the first."""
LIKE_DISCOUNT = 0.15
"""Of that price, for columns that are alike, whose sums and ratios are few and have names."""
NODE_PRICE = 0.5
"""Times that log, for each node of a free formula."""
BREVITY = 3.0
"""Given back for each effect fewer, where a quantity takes the place of its columns."""
BREAK_PRICE = 4.0
"""For a step or a sharp bend, whose place was the best of many."""
COLUMN_SHARE, JOINT_SHARE = 2e-4, 5e-4
"""Of the loss: added to the price of a column, and of a pair or quantity.

Without it, a long or nearly exact table would fill a model with trifles.
"""
LINK_PRICE, LINK_SHARE = 5.0, 0.02
"""A log link must earn the first, and the second for each row: 4% of the squared error.

It is harder to read, and where it fits only a little better, refits would choose either.
"""
CONVINCING = 3.0
"""The evidence that a whole model needs beyond its prices: odds of twenty to one."""

# Steadiness.
RECURRENCE = 0.6
"""By so many standard errors a quantity, step or bend must beat its price: on 73% of resamples.

A pair is shrunk instead. A ratio of like columns beside those columns is a pair with a name.
"""
UPHEAVAL = 0.04
"""A quantity must gain this share of what it carries, since it takes that from its own columns.

Otherwise chance decides between two accounts that fit alike. A whole family's sum is exempt.
"""
NEAR_COPY = 0.999
"""A column so correlated with an earlier one must earn a place beside it, or in its stead."""
COPY_PRICE = 3.0
SHARED_PART = 3.0
"""A column that carries this much stays, even if like columns could do without it."""

# What simplicity is worth, in distance from the fitted effect.
KNOT_PRICE = 0.4
MANY_KNOTS, MANY_KNOTS_FACTOR = 6, 6.0
"""Each knot past so many costs so much more."""
GROUP_PRICE = 0.4
TERM_PRICE = 2.0
"""For a second product in a pair, or a second shape for other classes."""
SECOND_SHARE = 0.05
"""Of what the first product of a pair gains: the least for which a second is worth reading."""
ROUNDING_PRICE = 0.05
SIMPLICITY_SHARE = 3e-4
"""Those prices are multiplied by 1 plus this share of the loss."""
MOST_PRODUCTS, MOST_SHAPES = 2, 3
WELL_FOUNDED = 15.0
"""The gain from which a line or logarithm carries on beyond the data."""

# The size of a round.
MOST_AT_ONCE = 60
MOST_JOINT_LEVELS = 100
"""A category with more is fitted by turns with the rest, so that its cost is linear."""
MOST_PAIRED_LEVELS = 12
PAIR_CELLS = 64
N_PAIRS = 12
N_ROUNDS = 5
RETRY_SHARE = 0.6
"""What has been refused is not tried again until the loss has fallen to this share."""
PAIRS_PER_TAKEN = 2
"""A later round offers so many pairs for each offer that the round before it took."""
PROMISE = 0.5
"""The share of its price that a pair must show in the quick look, to be appraised."""
SETTLE, POLISH = 0.3, 0.03
"""The gain at which a fit counts as converged: between rounds, and after the last."""
N_FOCI = 3
MAX_PRODUCT_COLUMNS = 3
MAX_SUM_COLUMNS = 4
SUPPORT_SHARE, SUPPORTS = 0.02, (12, 100)
"""The fewest rows on either side of a step or bend: a share of them, within these limits."""

# Bounds on time and memory.
SEARCH_CELLS = 6_000_000
SEARCH_ROWS = 20_000
"""At least so many are searched, however wide the table."""
ENGINE_ROWS = 8_000
PATH_ROWS = 20_000
MAX_COLUMNS = 500
