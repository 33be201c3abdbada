"""Fits the simulator to the published tables, and scores it. scripts/fit_model.py is the command."""
