"""What hippod does, one module or package a verb."""
