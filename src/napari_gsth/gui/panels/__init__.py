"""The tabs of the Analysis dock."""
