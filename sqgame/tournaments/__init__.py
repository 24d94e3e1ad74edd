"""Many matches: the schedule, the store and the back ends."""
