"""A model for people to read: one offline page, figures for print, and notebooks."""
