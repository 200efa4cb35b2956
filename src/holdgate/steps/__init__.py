"""The six steps (split, train, score, evaluate, validate, promote) as plain, retry-safe functions.

Each has a module of its own, so that a task imports only what its step needs.
"""
