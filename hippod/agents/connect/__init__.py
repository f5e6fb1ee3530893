"""Adding hippod to the settings of an agent, and taking it out again."""
