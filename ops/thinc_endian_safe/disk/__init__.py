"""Files and folders, whatever they hold: atomic writes, digests and listings."""
