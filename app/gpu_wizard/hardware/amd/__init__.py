"""Everything that is particular to Amd's cards."""
