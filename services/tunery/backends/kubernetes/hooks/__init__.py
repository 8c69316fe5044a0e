"""What the chart's Jobs do before an install or upgrade, at a backup, and after an uninstall."""
