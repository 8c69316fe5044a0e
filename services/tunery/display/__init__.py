"""How experiments and trials look on a terminal."""
