# Large, flattened, ribbed fruit, picked singly.
extends: truss
stem:
  internode_m: [0.06, 0.09]
  diameter_m: [0.011, 0.017]
leaves:
  length_m: [0.4, 0.55]
trusses:
  flowers: [3, 4.5]
  branches: [1, 1, 2]
  peduncle_m: [0.035, 0.08]
  flower_interval_days: [1.5, 3]
fruit:
  diameter_m: [0.075, 0.1]
  elongation: [0.68, 0.86]
  ribbing: [0.3, 1]
  sepal_m: [0.026, 0.045]
  colour: [red, red, pink]
  green_days: [46, 52]
care:
  picking: fruit
