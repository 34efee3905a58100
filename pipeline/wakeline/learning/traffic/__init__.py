"""Traffic like a recording's: its classes, their routines, and how often each comes."""
