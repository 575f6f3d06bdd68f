# Cocktail fruit that keep their chlorophyll, and so ripen red-brown with green shoulders.
extends: truss
trusses:
  flowers: [6, 9]
  flower_interval_days: [0.9, 1.8]
fruit:
  diameter_m: [0.036, 0.055]
  elongation: [0.85, 1.05]
  sepal_m: [0.015, 0.025]
  colour: dark
  unripe: [dark, shouldered, striped]
