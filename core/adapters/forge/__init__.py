"""What all forges share."""
