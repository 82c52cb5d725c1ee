"""Training examples: labels, augmentation, splicing and the feature cache."""
