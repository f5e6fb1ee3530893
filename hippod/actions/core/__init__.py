"""What all actions stand on: the open vault, its cache, and a draft of the next write."""
