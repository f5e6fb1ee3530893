"""Time whole processes against the speed targets. It reads `/proc`, so it runs only on Linux."""
