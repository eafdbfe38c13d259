"""Weka's classifiers and selectors, run by one long-lived Java process (``Bridge.java``)."""

import hashlib
import json
import shutil
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

DEBIAN_JAR = Path("/usr/share/java/weka.jar")
HOW_TO_INSTALL = (
    "This benchmark needs Weka 3.6 and a Java development kit. On Debian or Ubuntu:\n"
    "  sudo apt-get install weka default-jdk-headless\n"
    "Elsewhere, install a JDK (11 or later) and pass Weka 3.6's jar with --weka-jar."
)
SCHEMES = {
    "J48": "weka.classifiers.trees.J48",
    "SMO": "weka.classifiers.functions.SMO",
    "NaiveBayes": "weka.classifiers.bayes.NaiveBayes",
    "BayesNet": "weka.classifiers.bayes.BayesNet",
    "PART": "weka.classifiers.rules.PART",
    "RandomForest": "weka.classifiers.trees.RandomForest",
    "CFS": "weka.attributeSelection.CfsSubsetEval",
    "information gain": "weka.attributeSelection.InfoGainAttributeEval",
    "ReliefF": "weka.attributeSelection.ReliefFAttributeEval",
    "chi-squared": "weka.attributeSelection.ChiSquaredAttributeEval",
}


class Score(NamedTuple):
    accuracy: float
    tree_nodes: float
    seconds: float


def is_installed(jar):
    return jar.exists() and shutil.which("javac") is not None


class Weka:
    """Answers are cached under a hash of the whole request, so they can never be stale."""

    def __init__(self, jar, cache):
        self.cache = cache
        source = Path(__file__).with_name("Bridge.java")
        self.java = subprocess.Popen(
            ["java", "-XX:+UseSerialGC", "-Xmx3g", "-cp", jar, source],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C is for Python, which then ends Java.
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.java.kill()
        self.java.wait()

    def score(self, classifier, X, y, fold):
        """Train on the fold's first rows and test on its second; ``y`` holds codes from 0."""
        train, test = fold
        tables = encode_table(X[train], y[train]) + encode_table(X[test], y[test])
        return Score(*self.ask(classifier, y.max() + 1, tables))

    def select(self, selector, X, y, options=()):
        """The columns that CFS keeps; for the other selectors, all columns, best first."""
        return self.ask(selector, y.max() + 1, encode_table(X, y), options)

    def ask(self, scheme, n_classes, tables, options=()):
        name = " ".join([SCHEMES[scheme], *options]).encode()
        request = struct.pack(f">H{len(name)}si", len(name), name, n_classes) + tables
        return self.cache.get(hashlib.sha1(request).hexdigest(), lambda: self.send(request))

    def send(self, request):
        self.java.stdin.write(request)
        self.java.stdin.flush()
        answer = self.java.stdout.readline()
        if not answer:
            raise RuntimeError("Weka stopped; its message is above.")
        return json.loads(answer)


def encode_table(X, y):
    cells = np.column_stack([X, y]).astype(">f8")
    return struct.pack(">ii", *cells.shape) + cells.tobytes()
