"""Plumbing that every step shares. It knows nothing of models."""
