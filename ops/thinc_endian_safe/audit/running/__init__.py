"""Runs a pipeline, and watches what each of its layers does. All of this is a worker's."""
