"""The command line. Each command parses its input, calls the client and formats the result."""
