"""Files that may hold a movie, traces or cells: how each is opened, whatever it holds."""
