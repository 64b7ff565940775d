"""The parts of the review screen: the walk, and the diff."""
