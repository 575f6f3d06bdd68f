# The apple paper's baseline for trunks, with its batch and rotation. It starts from scratch here.
model: fpn
method: full
epochs: 40
batch: 16
optimiser: {head_rate: 1.0e-3}
loss: {focal_alpha: 0.75}
augmentation: {zoom: [1, 1.7], rotation: 10}
