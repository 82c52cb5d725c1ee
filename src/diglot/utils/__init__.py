"""Array, time, file and console helpers with no speech logic."""
