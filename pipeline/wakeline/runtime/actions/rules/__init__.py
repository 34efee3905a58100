"""The rule agent: it senses a duel, names the situation, and lets its rules pick a manoeuvre."""
