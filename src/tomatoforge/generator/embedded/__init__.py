"""The embedded renderer: Mitsuba traces the rays and our Dr.Jit code shades them."""
