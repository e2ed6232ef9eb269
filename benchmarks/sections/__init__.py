"""The sections of run.py, and what they share."""
