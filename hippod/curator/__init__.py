"""Let a language model read conversations and logs. It only proposes; hippod checks and files.

`backlog` finds what waits, and `requests` makes requests of it, in the form of `protocol`.
`backends` sends them, `checks` judges the answers, and `lines` writes what is accepted into a
log. `curation` runs these steps.
"""
