"""A robot holds what it has lived against its model, and corrects the model."""
