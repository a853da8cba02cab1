"""From the file of an entry to an Entry. Only this imports YAML, which the cache mostly spares."""
