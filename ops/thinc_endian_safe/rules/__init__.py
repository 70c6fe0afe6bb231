"""What makes spaCy's rules cheap: an index of token patterns, and the lemmatizer's memory."""
