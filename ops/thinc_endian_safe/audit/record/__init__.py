"""What a record holds of each document, and the file that it is kept in."""
