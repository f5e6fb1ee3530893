"""Pure decisions: no clock, disk or database."""
