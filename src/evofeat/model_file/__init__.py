"""Fitted estimators as JSON files, which hold data only: loading one never runs code."""

from evofeat.model_file.files import load, read_model, save

__all__ = ["load", "read_model", "save"]
