"""Activities: what goes on for any length of time, learned from a few marked spells."""
