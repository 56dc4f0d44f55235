"""The commands of no study. Each imports its work inside its function, so --help is quick."""
