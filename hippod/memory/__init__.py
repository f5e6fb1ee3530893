"""File, change and forget the entries of an open vault.

A save goes through these modules:

    intake      reads the changed files through the guard into the cache
    filing      goes through each changed log, item by item
    statements  turns a routed item into a would-be entry with its receipt
    placing     decides on operations, by `comparing` it with the entries near it
    draft       checks and applies the `operations`, and saves them as one write

`workspace` opens the vault, `view` shows its entries, and `sources` their history. `effects`,
`overtaking`, `revision` and `forgetting` decide about entries that are in memory already, and
`doubts` knows what speaks against one. `project_names` and `reach` keep the projects apart.
"""
