# A yellow or orange cherry on two stems, with branched trusses.
extends: cherry
stem:
  count: 2
  diameter_m: [0.007, 0.01]
leaves:
  length_m: [0.28, 0.36]
trusses:
  flowers: [12, 18]
  branches: [2, 2, 3]
fruit:
  diameter_m: [0.022, 0.03]
  elongation: [0.92, 1.25]
  colour: [yellow, yellow, orange]
  unripe: [pale, green, shouldered]
