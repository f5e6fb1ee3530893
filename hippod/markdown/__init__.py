"""Pure Markdown: blocks, entries, links and patches."""
