"""Simulated audiences that read a text with the model that the user chose."""
