"""Every Python that the tests start reads this, since their folder is on its path."""

import gc

# At the default, looking for garbage takes a quarter of the time that loading spaCy does.
gc.set_threshold(100_000)
