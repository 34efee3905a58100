"""Learning an orbit."""
