"""Whom a command is about: the entities, spans and manoeuvres that users name in options and tables."""
