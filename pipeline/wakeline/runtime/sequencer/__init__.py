"""The sequencer, which directs the steps and does none of their work."""
