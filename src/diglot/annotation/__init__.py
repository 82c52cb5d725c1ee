"""Result types, and the functions that build them from words and spans."""
