"""Early stopping: algorithms that turn learning curves into rules, and what a rule means."""
