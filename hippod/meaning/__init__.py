"""Compare texts by meaning, with a small model that runs on this computer.

Only `vectors` and `install` import the model's libraries, which are slow to load.
"""
