"""The checks of scikit-learn that every estimator must pass."""

from sklearn.utils import estimator_checks as checks

# As for scikit-learn's forests: a random search does not treat a weight of 2 as a repeated row.
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "the search is random",
    "check_sample_weight_equivalence_on_sparse_data": "the search is random",
}

TRANSFORMER_CHECKS = [
    checks.check_get_feature_names_out_error,
    checks.check_transformer_get_feature_names_out,
    checks.check_transformer_get_feature_names_out_pandas,
    checks.check_set_output_transform,
    checks.check_set_output_transform_pandas,
    checks.check_global_output_transform_pandas,
    checks.check_set_output_transform_polars,
    checks.check_global_set_output_transform_polars,
]


def failed_checks(estimator):
    """Run ``check_estimator``, and say which checks failed and why."""
    results = checks.check_estimator(
        estimator, expected_failed_checks=EXPECTED_FAILURES, on_fail=None, on_skip=None
    )
    return {r["check_name"]: repr(r["exception"]) for r in results if r["status"] == "failed"}


def check_names_and_containers(estimator):
    """The checks that ``check_estimator`` leaves out."""
    name = type(estimator).__name__
    checks.check_dataframe_column_names_consistency(name, estimator)
    if hasattr(estimator, "transform"):
        for check in TRANSFORMER_CHECKS:
            check(name, estimator)
