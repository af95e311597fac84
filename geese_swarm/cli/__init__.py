"""The `geese` command."""
