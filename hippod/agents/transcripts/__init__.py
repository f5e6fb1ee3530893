"""What the user typed, read from the transcripts of the agents."""
