"""Encodings, nets, Lightning training, saved models and intervals."""
