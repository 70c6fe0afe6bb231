"""Runs a pipeline, and watches what each of its layers does."""
