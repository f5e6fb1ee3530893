"""Decide what may never be copied: secrets, do-not-record matches, private text and injections.

The rest of hippod asks `gate.Gate`. Behind it, `secrets` runs the detectors, `never` enforces the
user's list, and `wording` recognises injections and private marks. All of them read a text through
a `view.View`.
"""
