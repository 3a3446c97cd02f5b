"""Everything that is particular to AMD's cards."""
