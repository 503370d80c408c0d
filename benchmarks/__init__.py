"""Times fuzzydsl beside tuned NumPy and the fastest other package. Run it with `python3 run.py bench`."""
