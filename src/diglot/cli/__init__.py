"""The `diglot` command. Each command imports the library lazily, which keeps `--help` fast."""
