"""What each scalar op computes."""
