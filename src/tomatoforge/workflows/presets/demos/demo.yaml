# About eight minutes on two cores.
generator:
  frames: 208
  frames_per_scene: 13
  validation_share: 0.05
training:
  steps: 800
