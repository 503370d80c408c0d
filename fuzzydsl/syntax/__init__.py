"""Text to a located tree, and diagnostics that point back into the text."""
