"""HTTP routes. Each parses its input, calls one operation and returns the result."""
