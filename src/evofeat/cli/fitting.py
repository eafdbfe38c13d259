"""The course of ``construct`` and ``select``: read, fit on all the rows, score, write files."""

import argparse
import math
import time
import warnings
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import evofeat
from evofeat.atomic import check_writable, write_text
from evofeat.cli import account, reading
from evofeat.cli.exits import Unfinished
from evofeat.cli.formula_lists import files_among
from evofeat.cli.methods import check_flags, make_estimator, other_task, positive_label
from evofeat.cli.scores import evaluation_as_json
from evofeat.cli.searching import Engine, column_options, n_jobs
from evofeat.cli.supervisor import Supervisor
from evofeat.cli.terminal import Terminal
from evofeat.engine import clock, supervised
from evofeat.errors import EvofeatWarning, NothingFoundWarning, TextWarning
from evofeat.evaluation import Evaluation
from evofeat.evaluation.comparison import Comparison, fit_to
from evofeat.evaluation.labelled import Labelled, labelled_for
from evofeat.evaluation.metrics import choose_metrics
from evofeat.evaluation.positive import with_positive
from evofeat.evaluation.splits import Plan, plan_folds, plan_holdout
from evofeat.fitting.censoring import encode_survival
from evofeat.model.fitted import remember_reading
from evofeat.reading.contents import Dataset
from evofeat.reading.partitions import partitions_of
from evofeat.table import Table
from evofeat.wording import counted

# With little time, the model comes before its scores: it may take this long, whatever is left.
FIRST_SEARCH_SECONDS = 3.0
# A stopped search still has to check and fit what it found.
LONE_SEARCH_SHARE = 0.9
REPORT_SECONDS = 0.4
NOTICEABLE_SECONDS = 0.5
# A table or a script of this name would be lost, and for a file that is not what its name says.
_NOT_MODELS = {".csv", ".tsv", ".gz", ".xls", ".xlsx", ".parquet", ".arff", ".html", ".sql", ".py"}


class Fitting:
    """One run of a command. Its methods are the steps, in order."""

    def __init__(
        self, args: argparse.Namespace, terminal: Terminal, supervisor: Supervisor
    ) -> None:
        self._args, self._terminal, self._supervisor = args, terminal, supervisor
        self.warnings: list[str] = []
        self.evaluation: Evaluation | None = None
        self._was_hurried = False
        self._seconds_for_report = REPORT_SECONDS if args.report else 0.0
        self._search_seconds = math.inf
        self._shorten_to: int | None = getattr(args, "shorten", None)

    def read(self) -> None:
        """Read the table, and refuse now whatever would otherwise fail after the search."""
        args, step = self._args, self._supervisor.step
        check_paths(args)
        self._supervisor.load("Starting", self._load_code)
        # These are not sums over rows, so partitions cannot be fitted one by one.
        needs_all = any(getattr(args, name, None) for name in ("event", "order"))
        needs_all |= getattr(args, "terms", None) == "points"
        may_sample = args.method in ("formulas", "augment") and not needs_all
        dataset = step("Reading", lambda: reading.read_data(args, may_sample=may_sample))
        self.dataset = dataset
        self._whole = partitions_of(dataset, reading.read_options(args)) if dataset.pieces else None
        for line in (*account.as_lines(dataset), *other_task(args, dataset)):
            self._terminal.note(line)
        self.estimator = make_estimator(args, dataset)
        self.estimator.set_params(**column_options(dataset), n_jobs=n_jobs(args))
        self.labelled = labelled_for(self.estimator, dataset.X, dataset.outcome, dataset.weights)
        if args.positive is not None and dataset.events is None:
            self.labelled = replace(self.labelled, positive=positive_label(args.positive, dataset))
        self._comparison = step("Reading", self._plan_comparison, grace=math.inf)

    def fit(self, engine: Engine) -> None:
        seconds = self._seconds_for_model()
        started = clock()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", EvofeatWarning)
            # The result itself says so, and the account of what was read.
            warnings.simplefilter("ignore", TextWarning)
            warnings.simplefilter("ignore", NothingFoundWarning)
            engine.step("Searching", lambda: self._fit_within(seconds), grace=math.inf)
        for warning in caught:
            self._warn(str(warning.message))
        if self._whole and (n_unlabelled := self.dataset.n_rows_in_file - self.n_rows):
            self._terminal.note(f"Left out {counted(n_unlabelled, 'row')} without a label.")
        # The cores have no bearing on the result, so they stay out of the model and the report.
        self.estimator.set_params(n_jobs=None)
        if self._shorten_to is not None:
            self.estimator = self.estimator.shortened(self._shorten_to)
        if self._supervisor.interrupted:
            unsaved = ", and was not saved" if self._args.output else ""
            self._warn(f"The search was interrupted. This is the best found so far{unsaved}.")
        elif clock() - started >= seconds or self._supervisor.stop.is_set():
            self._was_hurried, self._search_seconds = True, seconds
            self._warn("The time limit cut the search short. This is the best found so far.")
        if self._supervisor.seconds_added >= NOTICEABLE_SECONDS:
            self._warn(
                "Starting up used the time limit, so the search was given "
                f"{self._supervisor.seconds_added:.1f} s past it."
            )

    def save(self) -> None:
        """An interrupted search must not replace a model that ran its course."""
        if self._args.output is not None and not self._supervisor.interrupted:
            remember_reading(self.estimator, self.dataset.schema)
            evofeat.save(self.estimator, self._args.output)
            self._terminal.note(f"Saved the model to {self._args.output}")

    def evaluate(self, engine: Engine) -> None:
        comparison = self._comparison
        nobody_reads = self._terminal.output_closed and self._args.report is None
        if comparison is None or self._supervisor.interrupted or nobody_reads:
            return
        deadline = self._supervisor.deadline - self._seconds_for_report
        with suppress(Unfinished), warnings.catch_warnings(action="ignore"):
            engine.step(
                "Scoring on the test rows" if self._args.test else "Cross-validating",
                lambda: comparison.run(
                    stop=self._supervisor.stop,
                    deadline=deadline if math.isfinite(deadline) else None,
                    longest_search=self._search_seconds,
                    fitted=self.estimator if self._args.test else None,
                ),
                share_done=lambda: comparison.share_done or None,
                grace=-self._seconds_for_report,
            )
        self.evaluation = comparison.result()
        if self.evaluation is None and self._supervisor.interrupted:
            self._warn("The scoring was interrupted, so there are no scores.")
        elif self.evaluation is None:
            self._warn("The time limit left no time to score the result. Raise --time-limit.")
        self._was_hurried |= comparison.was_hurried

    def write_report(self) -> None:
        args = self._args
        if args.report is None:
            return
        if self._supervisor.interrupted:
            self._terminal.note("The report was not written.")
            return
        from evofeat.report import Provenance, render_report

        fit = Provenance(
            self.estimator,
            self.labelled.X,
            self.labelled.y,
            self.evaluation,
            self.labelled.weights,
            source=args.data if args.data.startswith("sample:") else Path(args.data).name,
            target=account.as_data(self.dataset)["target"],
            read=account.as_lines(self.dataset),
            notes=self.warnings,
            command=args.words,
        )
        try:
            page = self._supervisor.step("Drawing the report", lambda: render_report(fit))
        except Unfinished:
            self._warn("There was no time left to write the report.")
            return
        write_text(args.report, page)
        self._terminal.note(f"Wrote the report to {args.report}")

    def why_nothing_was_found(self) -> str:
        if not self.dataset.schema.leaves:
            return "Every column was set aside. Use --keep for those that should be searched."
        if self._was_hurried or self._supervisor.interrupted:
            return "The search was stopped before anything stood out from chance."
        if getattr(self.estimator, "keep_original", False):
            return "The search met nothing that adds to what the columns already give."
        return "The search met nothing that predicts the target better than chance would."

    def as_json(self, found: dict[str, Any]) -> dict[str, Any]:
        return {
            "command": self._args.command,
            "method": self._args.method,
            "task": self.dataset.task,
            "seed": self._args.seed,
            "data": account.as_data(self.dataset),
            **found,
            "evaluation": self.evaluation and evaluation_as_json(self.evaluation),
            "warnings": self.warnings,
            "stopped": self._supervisor.why_stopped(self._was_hurried),
        }

    @property
    def n_rows(self) -> int:
        """Those that the model was fitted on."""
        return self._whole.census.n_rows if self._whole else self.labelled.n_rows

    def _load_code(self) -> None:
        """Import now what the end of the command needs, when there may be no time left."""
        if self._args.output is not None:
            import_module("evofeat.model_file")
        if self._args.report is not None:
            import_module("evofeat.report")
        check_flags(self._args)

    def _unseen(self, test: Dataset) -> Labelled:
        weights = None if test.weights is None else test.weights.to_numpy(float)
        y = encode_survival(test.outcome, len(test.X)) if self.labelled.is_censored else test.y
        return replace(self.labelled, X=test.X, y=np.asarray(y), weights=weights)

    def _plan_comparison(self) -> Comparison | None:
        args = self._args
        if args.test is not None:
            plan = self._plan_holdout()
        elif args.folds:
            plan = self._plan_folds(False if args.no_group else self.dataset.groups)
        else:
            choose_metrics(args.metric, self.labelled)  # A slip is refused even if it does no harm.
            return None
        return Comparison(self.estimator, plan, args.metric, self._shorten_to)

    def _plan_holdout(self) -> Plan:
        dataset, test = self.dataset, reading.read_test(self._args, self.dataset)
        for line in account.as_lines(test):
            if line not in account.as_lines(dataset):
                self._terminal.note(line)
        return plan_holdout(self.labelled, self._unseen(test), Table(dataset.X, dataset.schema))

    def _plan_folds(self, groups: Any) -> Plan:
        args, table = self._args, Table(self.dataset.X, self.dataset.schema)
        times = False if args.no_time else self.dataset.times
        return plan_folds(self.labelled, args.folds, groups, args.seed, time=times, table=table)

    def _seconds_for_model(self) -> float:
        """An even share of the time with the folds, so that their scores speak for this model."""
        left = self._supervisor.seconds_left - self._seconds_for_report
        most = LONE_SEARCH_SHARE * left
        if self._comparison is None:
            return most
        return max(left / (self._comparison.n_folds + 1), min(FIRST_SEARCH_SECONDS, most))

    def _fit_within(self, seconds: float) -> None:
        with supervised(deadline=time.monotonic() + seconds):
            if self._whole:
                with_positive(self.estimator, self.labelled.positive).fit(self._whole)
            else:
                fit_to(self.estimator, self.labelled)

    def _warn(self, text: str) -> None:
        self.warnings.append(text)
        self._terminal.warn(text)


def check_paths(args: argparse.Namespace) -> None:
    if args.test is not None and Path(args.test).resolve() == Path(args.data).resolve():
        raise ValueError("--test names the training table. Give it other rows, or use --folds.")
    typed = [*(getattr(args, "formulas", None) or ()), *(getattr(args, "hints", None) or ())]
    inputs = [path for path in (args.data, args.test, *files_among(typed)) if path is not None]
    outputs = [path for path in (args.output, args.report) if path is not None]
    for path in outputs:
        check_writable(path, inputs)
    if len({Path(path).resolve() for path in outputs}) < len(outputs):
        raise ValueError(f"-o and --report both name {args.report}. Give each its own file.")
    if args.output is not None and Path(args.output).suffix.lower() in _NOT_MODELS:
        raise ValueError(
            f"-o saves the model as JSON, which {args.output} does not look like. End its name in "
            ".json; then evofeat apply writes tables, and evofeat export writes code."
        )
