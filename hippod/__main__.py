"""`python -m hippod`."""

from hippod.cli import main

main()
