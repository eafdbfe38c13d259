"""The course of ``construct``, with a search of the related tables ahead of the model's."""

import argparse
import math
from copy import copy
from dataclasses import replace
from typing import Any

import evofeat
from evofeat.atomic import check_writable
from evofeat.cli import account, reading
from evofeat.cli.fitting import Fitting, check_paths
from evofeat.cli.flags import flag, given_parameters
from evofeat.cli.formula_lists import listed_lines
from evofeat.cli.methods import make_estimator, other_task, positive_label
from evofeat.cli.related import by_name
from evofeat.cli.related.chain import Chain
from evofeat.cli.related.tables import read_related
from evofeat.cli.searching import n_jobs
from evofeat.evaluation.comparison import plan_for
from evofeat.evaluation.labelled import labelled_for
from evofeat.evaluation.splits import Plan, plan_holdout
from evofeat.model.fitted import model_of
from evofeat.reading.contents import Dataset
from evofeat.related.pipelines import features_of, steps_of
from evofeat.table.schema import AS_TYPED

_OF_BOTH = ("population_size", "generations")
_OF_FEATURES = ("formulas", "search", "max_formulas", "keep_original", *_OF_BOTH)


class RelatedFitting(Fitting):
    """Its estimator is a ``Chain``, or with ``--method augment`` the features alone."""

    def read(self) -> None:
        args, step = self._args, self._supervisor.step
        check_paths(args)
        _check_flags(args)
        self._supervisor.load("Starting", self._load_code)
        step("Reading", self._read_tables)
        self._comparison = step("Reading", self._plan_comparison, grace=math.inf)

    def _read_tables(self) -> None:
        args, specs = self._args, by_name(self._args.related).values()
        keys = list(dict.fromkeys(key for spec in specs for key in spec.on))
        self.dataset, self._whole = (dataset := _read_main(args, keys)), None
        self._test = None if args.test is None else reading.read_test(args, dataset)
        parts = [part for part in (dataset, self._test) if part is not None]
        lines = [line for part in parts for line in account.as_lines(part)]
        for line in (*dict.fromkeys(lines), *other_task(args, dataset)):
            self._terminal.note(line)
        for part in parts:
            for name in set(dataset.categorical) - set(keys):
                part.X[name] = part.X[name].astype("category")  # So that the model knows too.
        mains = [part.X for part in parts]
        features = _features(args, dataset)
        features.tables = read_related(specs, mains, reading.read_options(args), self._terminal)
        self.estimator = last = features
        positive = None
        if args.positive is not None and dataset.events is None:
            positive = positive_label(args.positive, dataset)
        if args.method == "formulas":
            last = make_estimator(_with(args, formulas=None, search=None), dataset)
            last.set_params(never_set_aside=features.never_set_aside)
            self.estimator = Chain(features, last, positive, n_jobs(args))
        labelled = labelled_for(last, dataset.X, dataset.outcome, dataset.weights, features.task)
        self.labelled = replace(labelled, positive=positive)

    def _plan_holdout(self) -> Plan:
        assert self._test is not None
        return plan_holdout(self.labelled, self._unseen(self._test))

    def _plan_folds(self, groups: Any) -> Plan:
        args, time = self._args, False if self._args.no_time else None
        return plan_for(self.estimator, self.labelled, args.folds, groups, time, args.seed)

    def save(self) -> None:
        if self._args.output is None or self._supervisor.interrupted:
            return
        transformer, model = steps_of(self.estimator)
        features, writings = features_of(transformer), self.dataset.schema.writings
        transformer._features = replace(features, schema=features.schema.written(writings))
        if model is not None:
            own = model_of(model)
            schema = own.schema.written(dict.fromkeys(own.schema.names, AS_TYPED) | writings)
            model._model = replace(own, schema=schema)
        evofeat.save(self.estimator, self._args.output)
        self._terminal.note(f"Saved the model to {self._args.output}")

    def write_report(self) -> None:
        """The page is about the model, whose columns are the features."""
        if self._args.report is None:
            return
        alone = copy(self)
        transformer, alone.estimator = steps_of(self.estimator)
        alone.labelled = replace(self.labelled, X=transformer.transform(self.labelled.X))
        if self.evaluation:
            # Each fold has features of its own, so the folds' effects cannot be matched.
            alone.evaluation = replace(self.evaluation, estimators=self.evaluation.estimators[:1])
        Fitting.write_report(alone)


def _check_flags(args: argparse.Namespace) -> None:
    if args.method not in ("formulas", "augment") or args.for_model or args.scheduler:
        raise ValueError(
            "--related goes with --method formulas, or augment for features alone, and with "
            "neither --for-model nor --scheduler."
        )
    given = [*given_parameters(args), *["report"] * bool(args.report)]
    for name in given if args.method == "augment" else ():
        if name not in _OF_FEATURES:
            raise ValueError(f"With --related, {flag(name)} needs a model: --method formulas.")
    for path in filter(None, (args.output, args.report)):
        check_writable(path, [spec.source for spec in args.related])


def _read_main(args: argparse.Namespace, keys: list[str]) -> Dataset:
    try:
        return reading.read_data(_with(args, categorical=[*args.categorical, *keys]))
    except ValueError as error:
        raise ValueError(str(error).replace("--categorical", "--categorical or on=")) from None


def _features(args: argparse.Namespace, dataset: Dataset) -> Any:
    own = _OF_FEATURES if args.method == "augment" else ("formulas", "search", *_OF_BOTH)
    given = {name: value for name, value in given_parameters(args).items() if name in own}
    if args.formulas:
        given["formulas"] = [text for _, text in listed_lines(args.formulas, "--formulas")]
    return evofeat.RelatedFeatures(
        tables={},
        time=None if dataset.times is None else str(dataset.times.name),
        task="auto" if dataset.task == "survival" else dataset.task,
        never_set_aside=list(dataset.keep) or None,
        random_state=args.seed,
        **given,
    )


def _with(args: argparse.Namespace, **changes: Any) -> argparse.Namespace:
    return argparse.Namespace(**vars(args) | changes)
