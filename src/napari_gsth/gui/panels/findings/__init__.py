"""The Findings tab: the strongest statement first, then a fold for each topic."""
