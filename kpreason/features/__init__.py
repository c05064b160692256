"""What is known of individuals, as matrices."""
