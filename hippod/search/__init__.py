"""Index lines, and rank them for a question.

`terms` turns text into terms, and `passages` stores them. `question` reads a question, `evidence`
measures how each line fits it, and `ranking` weighs those measures.
"""
