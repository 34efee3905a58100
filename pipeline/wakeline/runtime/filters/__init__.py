"""What any controller's command passes through: other traffic, land and the ground."""
