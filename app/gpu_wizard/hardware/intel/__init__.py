"""Everything that is particular to Intel's cards."""
