"""Rules that check the result against its schema."""
