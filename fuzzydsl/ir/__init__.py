"""The checked model, how it is built from a tree, and how it is written back as text."""
