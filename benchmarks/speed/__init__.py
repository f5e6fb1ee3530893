"""Time, memory and size of whole processes, beside basic-memory. It reads `/proc`: Linux only."""
