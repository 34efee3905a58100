"""Circling: an orbit, a racetrack, or the drifting climb in a thermal."""
