"""Rings of states: closed curves that the activity moves round both ways, at no set pace."""
