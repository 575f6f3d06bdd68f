# Makes the ready model `tomato`, in about an hour and a quarter of one CPU core.
generator: {frames: 960, frames_per_scene: 16, validation_share: 0.03}
training: {steps: 4000, checks: 2}
