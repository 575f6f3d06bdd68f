# Round fruit on simple trusses of five or six.
crop: tomato
stem:
  plastochron_days: [2.2, 2.5]
  internode_m: [0.07, 0.1]
  diameter_m: [0.01, 0.015]
leaves:
  length_m: [0.35, 0.5]
trusses:
  flowers: [5, 6.5]
  branches: [1, 1, 1, 2]
  peduncle_m: [0.04, 0.1]
  spacing_m: [0.013, 0.027]
  flower_interval_days: [1.1, 2.4]
  fruit_set: [0.8, 1]
fruit:
  diameter_m: [0.055, 0.07]
  elongation: [0.78, 0.94]
  ribbing: [0.04, 0.42]
  sepal_m: [0.022, 0.038]
  colour: [red, red, red, pink]
  unripe: [pale, pale, green, green, dark, shouldered]
  green_days: [42, 48]
  ripening_days: [7, 11]
care:
  leaves_kept: [18, 34]
  ripe_days: [3, 10]
