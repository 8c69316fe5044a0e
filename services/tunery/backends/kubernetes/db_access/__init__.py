"""Who may do what with the points of a cluster's DB manager. The boundary is the namespace."""
