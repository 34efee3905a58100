"""Evidence in words."""

import math


def odds_in_words(log_odds: float) -> str:
    """Return how a runner-up compares with the choice that beat it by these odds."""
    if log_odds < math.log(3):
        return "about as likely"
    return "far less likely" if log_odds > math.log(1000) else f"{math.exp(log_odds):.0f} times less likely"
