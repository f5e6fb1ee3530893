"""A simulated year of daily logs: what hippod keeps, forgets and lets through."""
