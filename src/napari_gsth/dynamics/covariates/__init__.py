"""Stimuli and behaviour: putting them on the recording's frames, and relating cells and loops to them."""
