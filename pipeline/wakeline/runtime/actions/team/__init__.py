"""Teams that find their way together: navigation, grouping and imitation, weighted by a coordinator."""
