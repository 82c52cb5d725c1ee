"""A user's vocabulary: its terms, their detection in the emissions, and their spelling."""
