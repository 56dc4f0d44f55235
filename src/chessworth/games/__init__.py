"""PGN in, Parquet out; filters, splits and downloads."""
