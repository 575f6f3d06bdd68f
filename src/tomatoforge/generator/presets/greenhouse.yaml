# Every cultivar, house, light and view: the widest variety, for models that must work anywhere.
