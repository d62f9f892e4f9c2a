"""The napari widgets, layers, reader and samples. No science lives here."""
