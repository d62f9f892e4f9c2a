"""Movies. One module a file format opens it as a `Stack`, and leaves its axes for `axes` to settle."""
