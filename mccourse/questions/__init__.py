"""The kinds of question, and the files and chapters that hold them."""
