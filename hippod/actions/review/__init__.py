"""The weekly review: forgetting, questions, the report and its ticks."""
