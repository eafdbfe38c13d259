"""Fitted estimators as JSON files, which hold data only: loading one never runs code."""

from evofeat.io.model_file.files import load, save

__all__ = ["load", "save"]
