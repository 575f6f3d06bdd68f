# The defaults: a high-wire cherry tomato, held to measured crops.
crop: tomato
