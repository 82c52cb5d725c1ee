"""Language identification of recordings, and language segmentation."""
