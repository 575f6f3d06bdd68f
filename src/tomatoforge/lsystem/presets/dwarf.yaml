# A low bush that stops growing, for pots and vertical farms. It is never pruned, picked or lowered.
crop: tomato
stem:
  count: [3, 4]
  plastochron_days: [2.8, 3.2]
  internode_m: [0.022, 0.036]
  diameter_m: [0.006, 0.009]
  leaves_before_truss: [6, 7]
  leaves_between_trusses: 2
  trusses: 3
leaves:
  length_m: [0.14, 0.2]
  leaflet_size: [0.33, 0.42]
  leaflet_width: [0.85, 1.1]
  lobing: [0, 0.5]
  droop: [0.1, 0.6]
  brightness: [0.55, 0.9]
  wear: [0, 0.4]
trusses:
  flowers: [5, 8]
  peduncle_m: [0.025, 0.05]
  spacing_m: [0.008, 0.013]
  flower_interval_days: [1, 2]
fruit:
  diameter_m: [0.02, 0.028]
  sepal_m: [0.008, 0.012]
  colour: [red, red, red, orange, yellow]
