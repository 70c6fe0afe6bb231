"""Cross-builds spaCy, this package and your own requirements for s390x."""
