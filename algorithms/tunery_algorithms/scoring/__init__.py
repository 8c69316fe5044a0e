"""What a result is worth: its losses, its feasibility, its rank and the Pareto front."""
