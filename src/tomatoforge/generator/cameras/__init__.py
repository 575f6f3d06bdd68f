"""Where cameras stand, and what their lenses and sensors do. Both back ends share all of it."""
