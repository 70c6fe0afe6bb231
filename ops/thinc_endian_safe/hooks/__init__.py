"""The changes that we make to Thinc, spaCy and their libraries while they run."""

# Importing any of these wakes the hooks. Python reads this as it starts, so it imports nothing.
PATCHED_PACKAGES = ("preshed", "spacy", "spacy_legacy", "srsly", "thinc")
