"""The events of a sortie or a voyage: things that happen once, found from the tracks alone."""
