"""One module a file format. Each opens a file as a `Stack`, and leaves its axes for `io.axes` to settle."""
