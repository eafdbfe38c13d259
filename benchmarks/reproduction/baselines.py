"""Principal components as Weka computes them by default, on standardised columns.

scikit-learn does the arithmetic, since Weka's own needs the whole covariance matrix, which is out
of reach for 10,000 columns.
"""

from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def principal_components(X, rows, n_components):
    """Every row on the leading components of ``X[rows]``."""
    pca = PCA(min(n_components, *X[rows].shape), svd_solver="full")
    return make_pipeline(StandardScaler(), pca).fit(X[rows]).transform(X)
