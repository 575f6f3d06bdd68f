# The apple paper's Algorithm 1: five points in a diamond above each trunk.
strategy: diamond
