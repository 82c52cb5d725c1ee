"""Search algorithms that are independent of the recognition model."""
