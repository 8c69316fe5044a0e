"""Where the API server is and who we are to it, worked out as kubectl does."""
