"""Loops that the microscope made, and not the cells."""
