"""How to change another library at run time, and to undo it. Nothing here knows spaCy."""
