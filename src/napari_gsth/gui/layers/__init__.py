"""The layers that show a session on the movie."""
