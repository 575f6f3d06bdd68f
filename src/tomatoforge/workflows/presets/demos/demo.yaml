# A few minutes on two cores.
generator: {frames: 96, frames_per_scene: 8, validation_share: 0.05}
training: {steps: 360}
