"""The changes that we make to Thinc, spaCy and their libraries while they run."""
