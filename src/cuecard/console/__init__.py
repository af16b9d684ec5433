"""The web console: pages over the same operations as the CLI, with no rules of their own."""
