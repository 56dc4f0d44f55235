"""Files of labelled positions: their formats, and shards to train on."""
