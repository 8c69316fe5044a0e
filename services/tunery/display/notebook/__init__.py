"""HTML for notebooks. It has no script or style sheet, since an untrusted notebook loses those."""
