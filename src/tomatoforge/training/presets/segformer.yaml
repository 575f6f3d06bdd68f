extends: deeplabv3plus
model: segformer
optimiser: {head_rate: 3.0e-4}
