"""Lines lost or doubled under racing editors and kills, and the daemon under volume."""
