"""A controller changed by what an instructor did after taking over from it."""
