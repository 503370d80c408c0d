"""What can be told about a model without training it."""
