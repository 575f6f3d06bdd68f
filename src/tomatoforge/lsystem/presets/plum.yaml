# Elongated fruit, from snack size to San Marzano.
extends: truss
stem:
  plastochron_days: [1.9, 2.2]
  diameter_m: [0.009, 0.013]
leaves:
  length_m: [0.33, 0.45]
trusses:
  flowers: [7, 10]
  flower_interval_days: [0.8, 1.6]
fruit:
  diameter_m: [0.026, 0.046]
  elongation: [1.3, 1.75]
  ribbing: [0, 0.12]
  sepal_m: [0.013, 0.024]
  colour: red
  green_days: [38, 43]
