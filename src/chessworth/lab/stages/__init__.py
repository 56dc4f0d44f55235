"""The stages that belong to no study."""
