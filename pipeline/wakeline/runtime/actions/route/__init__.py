"""The `route` action: places, the lanes between them, and the follower that drives them."""
