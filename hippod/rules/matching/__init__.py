"""Whether two lines repeat, replace or contradict each other, decided by rules alone."""
