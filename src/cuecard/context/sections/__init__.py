"""The parts that a policy can name. Each gives one block, and fails alone."""
