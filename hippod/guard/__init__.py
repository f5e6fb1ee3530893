"""What may never be copied: secrets, do-not-record matches, injected instructions."""
