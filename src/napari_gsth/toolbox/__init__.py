"""The optional analyses, each turning a run's stages into tables and scores."""
