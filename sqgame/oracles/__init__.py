"""Running a learner with no world and no referee, on the answers of any oracle."""
