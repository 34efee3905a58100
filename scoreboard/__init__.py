"""Real people's recordings, learned and judged through the public commands. `make scoreboard` runs it."""
