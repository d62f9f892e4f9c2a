"""Tables as people and programs save them: traces, positions, edges and intervals."""
