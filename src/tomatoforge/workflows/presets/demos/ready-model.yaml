# Makes the ready model `tomato`, in about half an hour on two cores.
generator: {frames: 640, frames_per_scene: 16, validation_share: 0.03}
training: {steps: 1600, checks: 2}
