"""What `record` and `verify` say: in JSON, on a terminal and on a page."""
