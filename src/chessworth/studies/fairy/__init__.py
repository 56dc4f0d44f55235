"""Values of fairy pieces: Neoliminal's method (2006), and a calibrated one with mobility."""
