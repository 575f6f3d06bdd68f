# The paper says only that its baselines were trained from scratch. All values are ours.
model: deeplabv3plus
method: full
epochs: 10
batch: 8
optimiser: {head_rate: 1.0e-3}
augmentation: {zoom: [1, 1.7]}
checks: 10
