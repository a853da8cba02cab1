"""The `kb` command: `main` runs one of `commands`, which share the other modules."""
