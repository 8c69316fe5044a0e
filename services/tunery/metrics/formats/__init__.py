"""From bytes to points: text, JSON lines, reports, TensorBoard events and Prometheus pages."""
