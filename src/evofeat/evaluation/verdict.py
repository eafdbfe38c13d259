"""Deciding whether one model really beats another, and saying so in plain words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from evofeat.evaluation.fold import Contender
from evofeat.evaluation.results import Kind, ModelName, Outcome, Verdict
from evofeat.evaluation.wording import capitalised, format_score, joined, metric_label

CONFIDENCE = 0.95
# Folds that happen to agree exactly do not make a smaller gap than this worth a claim.
SMALLEST_GAP = 0.005

# A larger gap than this is not called level, even if it could be luck.
LARGEST_LEVEL_GAP = 0.02

Gap = Literal["better", "same", "worse"]

_NAMES: dict[ModelName, str] = {
    "tree": "a decision tree",
    "logistic": "logistic regression",
    "forest": "a random forest",
}
_STANDINGS = ("above", "not clearly above", "level with", "not clearly below", "below")
_CHANGES: dict[Gap, str] = {
    "better": "rises from {change} for {model}",
    "same": "shows no clear change for {model} ({change})",
    "worse": "falls from {change} for {model}",
}
_MAJORITY: Contender = ("majority", "original")


def compare(ours: Sequence[float], theirs: Sequence[float], overlap: float) -> Gap:
    """A one-sided paired t test in each direction.

    Folds share training rows, so their scores vary less than independent ones would. Nadeau and
    Bengio's correction adds `overlap`, the ratio of test rows to training rows, to 1 / n.
    """
    gaps = np.subtract(ours, theirs)
    gaps = gaps[np.isfinite(gaps)]
    if len(gaps) < 2:
        return "same"
    error = gaps.std(ddof=1) * np.sqrt(1 / len(gaps) + overlap)
    margin = max(stdtrit(len(gaps) - 1, CONFIDENCE) * error, SMALLEST_GAP)
    if abs(gaps.mean()) <= margin:
        return "same"
    return "better" if gaps.mean() > 0 else "worse"


@dataclass(frozen=True)
class Evidence:
    """The main metric of every contender."""

    kind: Kind
    metric: str
    means: Mapping[Contender, float]
    samples: Mapping[Contender, Sequence[float]]
    """Paired scores: one for each fold, or for each part of a lone test set."""
    overlap: float
    subject: str
    """What was evaluated, in the plural: "the formulas"."""
    found_nothing: bool

    def gap(self, ours: Contender, theirs: Contender) -> Gap:
        return compare(self.samples[ours], self.samples[theirs], self.overlap)

    def standing(self, ours: Contender, theirs: Contender) -> str:
        """One of `_STANDINGS`."""
        gap, lead = self.gap(ours, theirs), self.means[ours] - self.means[theirs]
        if gap == "same" and abs(lead) <= LARGEST_LEVEL_GAP:
            return "level with"
        return ("not clearly " if gap == "same" else "") + ("above" if lead > 0 else "below")

    def score(self, contender: Contender) -> str:
        return format_score(self.means[contender])


def judge(evidence: Evidence) -> Verdict:
    if evidence.found_nothing:
        return Verdict(
            "chance",
            "Nothing was found.",
            "The search met no gain beyond what chance would give.",
        )
    if min(np.isfinite(scores).sum() for scores in evidence.samples.values()) < 2:
        return Verdict(
            "unknown",
            "There are too few scores for a verdict.",
            "It takes two or more to tell a real gap from luck.",
        )
    ours = [key for key in evidence.means if key[0] == "estimator" or key[1] != "original"]
    if all(evidence.gap(contender, _MAJORITY) != "better" for contender in ours):
        return _no_better_than_chance(evidence, max(ours, key=evidence.means.__getitem__))
    if evidence.kind == "classifier":
        return _judge_classifier(evidence)
    return _judge_features(evidence, ours)


def _no_better_than_chance(evidence: Evidence, best: Contender) -> Verdict:
    detail = (
        f"Their {metric_label(evidence.metric)} of {evidence.score(best)} is not clearly above the "
        f"{evidence.score(_MAJORITY)} of always predicting the most common class."
    )
    if evidence.metric == "accuracy" and evidence.means[_MAJORITY] > 0.75:
        detail += " With classes this uneven, judge by balanced accuracy or ROC AUC instead."
    claim = "do not help"
    if evidence.standing(best, _MAJORITY) == "not clearly above":
        claim = "do not clearly help"
        detail += " The gap could be luck; more rows or more folds may settle it."
    return Verdict("chance", f"{capitalised(evidence.subject)} {claim}.", detail)


def _judge_classifier(evidence: Evidence) -> Verdict:
    ours: Contender = ("estimator", "original")
    gaps = {model: evidence.gap(ours, (model, "original")) for model in _NAMES}
    standings = {model: evidence.standing(ours, (model, "original")) for model in _NAMES}
    clauses = []
    for phrase in _STANDINGS:
        rivals = [
            f"{_NAMES[model]} ({evidence.score((model, 'original'))})"
            for model in _NAMES
            if standings[model] == phrase
        ]
        conjunction = "or" if phrase.startswith("not") else "and"
        clauses += [f"{phrase} {joined(rivals, conjunction)}"] if rivals else []
    detail = (
        f"Their {metric_label(evidence.metric)} on unseen rows, {evidence.score(ours)}, is "
        f"{'; '.join(clauses)}."
    )
    outcome, claim = _classifier_claim(gaps, standings["forest"])
    return Verdict(outcome, f"{capitalised(evidence.subject)} {claim}.", detail)


def _classifier_claim(gaps: Mapping[ModelName, Gap], to_forest: str) -> tuple[Outcome, str]:
    """The formulas help if they beat both of the other models that a person can read."""
    readable: tuple[ModelName, ...] = ("logistic", "tree")
    for model in readable:
        if gaps[model] == "worse":
            return "worse", f"do not help: {_NAMES[model]} does better"
    if all(gaps[model] == "better" for model in readable):
        return "better", {
            "better": "beat every baseline, even a random forest",
            "same": f"beat the simple models and are {to_forest} a random forest",
            "worse": "beat the simple models, but not a random forest",
        }[gaps["forest"]]
    level = _NAMES[next(model for model in readable if gaps[model] == "same")]
    return "same", {
        "better": f"beat a random forest, but not clearly {level}",
        "same": f"are {to_forest} a random forest, and do not clearly beat {level}",
        "worse": f"do not clearly beat {level}, and a random forest does better",
    }[gaps["forest"]]


def _judge_features(evidence: Evidence, ours: Sequence[Contender]) -> Verdict:
    gaps = {key: evidence.gap(key, (key[0], "original")) for key in ours}
    changes = []
    for key, gap in gaps.items():
        change = f"{evidence.score((key[0], 'original'))} to {evidence.score(key)}"
        changes.append(_CHANGES[gap].format(change=change, model=_NAMES[key[0]]))
    detail = f"On unseen rows, {metric_label(evidence.metric)} {', and '.join(changes)}."

    helped = joined([_NAMES[key[0]] for key, gap in gaps.items() if gap == "better"])
    hurt = joined([_NAMES[key[0]] for key, gap in gaps.items() if gap == "worse"])
    is_level = all(evidence.standing(key, (key[0], "original")) == "level with" for key in ours)
    outcome, claim = _features_claim(evidence.kind, helped, hurt, is_level)
    return Verdict(outcome, f"{capitalised(evidence.subject)} {claim}.", detail)


def _features_claim(kind: Kind, helped: str, hurt: str, is_level: bool) -> tuple[Outcome, str]:
    if helped and hurt:
        return "same", f"help {helped} but hurt {hurt}"
    if kind == "selector":
        if helped:
            return "better", f"do better than all the columns, for {helped}"
        if hurt:
            return "worse", f"do worse than all the columns, for {hurt}"
        standing = "level with" if is_level else "not clearly better or worse than"
        return "same", f"are {standing} all the columns"
    if helped:
        return "better", f"help {helped}"
    if hurt:
        return "worse", "do not help: the original columns do better"
    return "same", "do not clearly help"
