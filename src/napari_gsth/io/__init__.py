"""Movies, tables, other tools' cells, and result folders."""
