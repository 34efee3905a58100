"""Routes learned from whole tracks: the stops, and the lanes between them."""
