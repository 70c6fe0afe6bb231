# Decides when the index is quicker than spaCy alone. The unit is the time that spaCy takes to try
# one pattern at one token, and the prices were measured on x86.


@cython.final
cdef class Prices:
    cdef public int64_t search, indexing, copying  # The last two are for one pattern.
    cdef public double token_of_doc, token_of_span  # For reading its attributes.


cdef Prices prices = Prices()
prices.search, prices.indexing, prices.copying = 200, 200, 110
prices.token_of_doc, prices.token_of_span = 0.4, 16
PRICES = prices


cdef bint is_quicker_to_read_the_doc(tokens) except -1:
    return len(tokens.doc) * prices.token_of_doc <= len(tokens) * prices.token_of_span


@cython.final
cdef class Budget:
    """How much work one matcher leaves to spaCy before it is searched again."""

    cdef public int64_t left_to_spacy

    cdef void count_patterns(self, int64_t added) noexcept:
        """A matcher may be used only once, so its calls must first cost what indexing will."""
        self.left_to_spacy = max(0, self.left_to_spacy + added * prices.indexing)

    cdef bint allows_a_search(self, int64_t patterns, tokens) except -1:
        cdef int64_t work = patterns * len(tokens)
        if work > prices.search + self.left_to_spacy:
            reading = min(len(tokens.doc) * prices.token_of_doc, len(tokens) * prices.token_of_span)
            if work > prices.search + self.left_to_spacy + reading:
                return True
        self.left_to_spacy -= min(work, self.left_to_spacy)
        return False

    def rest(self, int64_t tokens):
        """After a search that gained nothing, so that such searches take a small share of time."""
        self.left_to_spacy = max(self.left_to_spacy, prices.search * (100 + tokens))


def pays_to_copy(int64_t some, int64_t patterns, int64_t tokens):
    """Whether a new Matcher of some of the patterns is quicker than the whole one."""
    # Searching and making the Matcher cost as much as copying five more patterns would.
    return (some + 5) * prices.copying + some * tokens < patterns * tokens
