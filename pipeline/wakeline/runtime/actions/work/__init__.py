"""Work in an area: towing gear, hauling, surveying in lines, patrolling."""
