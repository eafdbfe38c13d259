"""How many laws of physics are recovered from generated rows."""
